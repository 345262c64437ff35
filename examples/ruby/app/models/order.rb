# frozen_string_literal: true

# Its ID also says when it was made.
class Order < ActiveRecord::Base
  def self.since(time) = where('snowflake_timestamp(orders.id) >= ?::timestamptz', time)
end
