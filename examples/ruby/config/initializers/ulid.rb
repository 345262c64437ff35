# frozen_string_literal: true

require 'active_record/connection_adapters/postgresql_adapter'

# Without this, a table with a ulid is left out of schema.rb.
module UlidType
  Adapter = ActiveRecord::ConnectionAdapters::PostgreSQLAdapter
  Adapter::NATIVE_DATABASE_TYPES[:ulid] = { name: 'ulid' }
  Adapter.prepend(self)
  ActiveRecord::ConnectionAdapters::PostgreSQL::TableDefinition.define_method(:ulid) do |name, **options|
    column(name, :ulid, **options)
  end

  def initialize_type_map(map = type_map)
    map.register_type('ulid', Adapter::OID::SpecializedString.new(:ulid))
    super
  end
end
