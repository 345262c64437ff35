# frozen_string_literal: true

# An Active Record process that writes until it is killed.
require 'active_record'
require 'securerandom'

ActiveRecord::Base.establish_connection(adapter: 'postgresql', database: ENV.fetch('PGDATABASE'))
$stdout.sync = true

class Post < ActiveRecord::Base
  has_many :comments
end

class Comment < ActiveRecord::Base
end

loop do
  title = SecureRandom.hex
  post = Post.transaction do
    Post.find(Post.create!(title: title).id).tap { |found| found.comments.create!(title: title) }
  end
  puts "#{post.id}|#{post.title}"
rescue ActiveRecord::ActiveRecordError, ActiveModel::RangeError => e
  puts "failed: #{e.message.inspect}"
end
