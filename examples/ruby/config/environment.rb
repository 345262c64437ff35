# frozen_string_literal: true

require 'active_record'
require_relative 'initializers/ulid'
require_relative '../app/models/order'

# It connects as PGHOST, PGUSER and the like say.
DATABASES = {
  'development' => { 'adapter' => 'postgresql', 'database' => ENV.fetch('PGDATABASE') },
  'test' => { 'adapter' => 'postgresql', 'database' => 'shop_test' }
}.freeze
ActiveRecord::Base.configurations = DATABASES
