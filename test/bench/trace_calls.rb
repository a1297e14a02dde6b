# frozen_string_literal: true

# Loaded with `ruby -r`, this records which methods the calls in the working folder reach, and writes them to
# the file that TRACE names: a JSON array of [file, line, name called, file of the method, line of the method].
require "json"
require "set"

root = "#{Dir.pwd}/"
calls = Set.new
inside = ->(path) { path&.start_with?(root) ? path.delete_prefix(root) : nil }

trace = TracePoint.new(:call, :c_call) do |event|
  # A method in C has no frame yet when its event fires.
  site = event.event == :c_call ? event : caller_locations(2, 1).first
  file = inside[site&.path]
  next unless file

  # An `attr_reader` runs as a method in C, and still knows the line that made it.
  path, line = event.defined_class&.instance_method(event.callee_id)&.source_location
  path, line = event.path, event.lineno if event.event == :call
  calls << [file, site.lineno, event.callee_id, inside[path], line]
rescue NameError
  nil # The method was removed while it ran.
end

# This is registered first, and so runs after the tests.
process = Process.pid
at_exit do
  trace.disable
  File.write(ENV.fetch("TRACE"), JSON.generate(calls.to_a)) if Process.pid == process
end
trace.enable
