# frozen_string_literal: true

# Picks the requested tests, and reports each as an event.
#
# RUBYOPT loads this into every Ruby that the command starts. It waits for the project to load minitest, since
# only the project knows which version it wants.
require_relative "patchbay_events"

module Patchbay
  module MinitestTests
    def self.file(klass, name)
      of_class = klass.name.to_s.match?(/\A[A-Z][\w:]*\z/) && !klass.respond_to?(:desc) && Object.const_source_location(klass.name)
      of_method = klass.instance_method(name).source_location
      # An inherited test belongs to the file of the class that runs it.
      is_own = klass.instance_method(name).owner == klass
      File.expand_path((is_own ? of_method : of_class || of_method).first)
    rescue NameError, TypeError
      Dir.pwd
    end

    # `it "adds up"` defines `test_0001_adds up`, and Rails's `test "adds up"` defines `test_adds_up`.
    def self.asked_as(klass, name)
      titles = [name, name.sub(/\Atest_(\d{4}_)?/, "")]
      titles << titles.last.tr("_", " ")
      Patchbay.asked_as(file(klass, name), *titles.map { |title| [*klass.name.to_s.split("::"), title] })
    end

    def runnable_methods
      super.select { |name| MinitestTests.asked_as(self, name.to_s) }
    end
  end

  module MinitestReporter
    def prerecord(klass, name)
      Patchbay.note_output
      Patchbay.emit("started", name: "#{klass.name}.#{name}")
    end

    def record(result)
      test = identity(result)
      return Patchbay.emit("skipped", **test) if result.skipped?
      return Patchbay.emit("passed", **test) if result.passed?

      fault = result.failure
      error = fault.respond_to?(:error) ? fault.error : fault
      message = error.equal?(fault) ? fault.message : "#{error.class}: #{error.message}"
      Patchbay.emit("failed", test: test, failure: { **Patchbay.failure(error, message), output: Patchbay.printed })
    end

    def report
      Patchbay.emit("done")
    end

    private

    def identity(result)
      @classes ||= Minitest::Runnable.runnables.group_by(&:name)
      klass = @classes.fetch(result.klass, []).find { |it| it.method_defined?(result.name) }
      name = "#{result.klass}.#{result.name}"
      return { name: name } unless klass

      { name: name, file: MinitestTests.file(klass, result.name), parts: MinitestTests.asked_as(klass, result.name) || [] }
    end
  end

  module MinitestPlugin
    # After the other plugins, since some of them replace every reporter.
    def init_plugins(*)
      super
      # A runner that a test starts is left alone.
      ENV["RUBYOPT"] = ENV.fetch("RUBYOPT", "").sub("-rpatchbay_minitest", "")
      Patchbay.emit("chose", runner: "minitest", words: [])
      Minitest::Test.singleton_class.prepend(MinitestTests)
      reporter << Class.new(Minitest::AbstractReporter) { include MinitestReporter }.new
    end
  end
end

TracePoint.new(:end) do |trace|
  next unless defined?(Minitest) && Minitest.equal?(trace.self) && Minitest.respond_to?(:init_plugins)

  trace.disable
  Minitest.singleton_class.prepend(Patchbay::MinitestPlugin)
end.enable
