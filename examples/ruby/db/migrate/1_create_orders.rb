# frozen_string_literal: true

# A Snowflake key and a ULID.
class CreateOrders < ActiveRecord::Migration[6.1]
  def change
    enable_extension 'sequencer'
    create_table :orders, id: :bigint, default: -> { 'snowflake_generate()' } do |t|
      t.ulid :ref, null: false, default: -> { 'ulid_generate()' }, index: { unique: true }
      t.text :item, null: false
    end
  end
end
