# frozen_string_literal: true

require 'minitest/autorun'
require_relative '../config/environment'

ActiveRecord::Base.establish_connection(:test)

# Each test runs in a transaction, after the fixtures have been loaded.
class OrderTest < ActiveSupport::TestCase
  include ActiveRecord::TestFixtures
  self.fixture_path = "#{__dir__}/fixtures"
  fixtures :orders

  test 'new records get their IDs' do
    one = Order.create!(item: 'tea')
    many = Order.insert_all!(Array.new(500) { |n| { item: n } }, returning: %w[id ref])
    stored = Order.connection.select_rows("SELECT id, ref FROM orders WHERE item <> 'old' ORDER BY id")
    assert_equal stored, [[one.id, one.reload.ref], *many.rows]
  end

  test 'filters' do
    order = Order.create!(item: 'tea').reload
    assert_equal order, Order.find(order.id.to_s)
    assert_equal order, Order.find_by(ref: order.ref)
    assert_equal [order], Order.since(Time.now - 3600).to_a
    assert_equal 'old', orders(:old).item
  end
end
