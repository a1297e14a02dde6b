# frozen_string_literal: true

# Picks the requested examples, and reports each as an event.
require_relative "patchbay_events"

module Patchbay
  class RSpecListener
    NOTIFICATIONS = %i[start example_started example_passed example_pending example_failed message dump_summary].freeze

    def self.titles(metadata)
      titles = [metadata[:description_args].join(" ")]
      group = metadata[:example_group]
      while group
        titles.unshift(group[:description])
        group = group[:parent_example_group]
      end
      titles
    end

    # A shared example belongs to the file that includes it.
    def self.file(metadata)
      File.expand_path(metadata[:rerun_file_path])
    end

    def self.asked_as(metadata)
      Patchbay.asked_as(file(metadata), titles(metadata))
    end

    def start(notification)
      Patchbay.emit("total", count: notification.count)
    end

    def example_started(notification)
      Patchbay.note_output
      @name = notification.example.full_description
      Patchbay.emit("started", name: @name)
    end

    def example_passed(notification)
      Patchbay.emit("passed", **finished(notification.example))
    end

    def example_pending(notification)
      Patchbay.emit("skipped", **finished(notification.example))
    end

    def example_failed(notification)
      example = notification.example
      error = example.exception
      message = error.class.name.to_s.start_with?("RSpec") ? error.message : "#{error.class}: #{error.message}"
      declared = [File.expand_path(example.metadata[:file_path]), example.metadata[:line_number], 1]
      failure = { **Patchbay.failure(error, message), output: Patchbay.printed, declared: declared }
      Patchbay.emit("failed", test: finished(example), failure: failure)
    end

    # This is how RSpec tells of a file that does not load, or of a hook outside the examples that fails.
    def message(notification)
      text = notification.message.strip
      return unless text.match?(/\A(An error occurred|While loading)/)

      Patchbay.emit("broke", test: { name: text.lines.first.strip }, failure: { message: text.lines.drop(1).join })
    end

    def dump_summary(_notification)
      Patchbay.emit("done")
    end

    private

    def finished(example)
      # An example with no title gets one from its matcher as it runs.
      Patchbay.emit("stopped", name: @name)
      name = self.class.titles(example.metadata)[0...-1].push(example.description).join(" > ")
      { name: name, file: self.class.file(example.metadata), parts: example.metadata[:patchbay_asked_as] || [] }
    end
  end

  # Asking for the reporter now would fix its settings before the project has made them.
  module RSpecReporter
    def initialize(*)
      super
      register_listener(RSpecListener.new, *RSpecListener::NOTIFICATIONS)
    end
  end
end

RSpec::Core::Reporter.prepend(Patchbay::RSpecReporter)
RSpec.configure do |config|
  config.define_derived_metadata do |metadata|
    next unless metadata.key?(:execution_result)

    metadata[:patchbay_asked_as] = Patchbay::RSpecListener.asked_as(metadata)
    metadata[:patchbay_unwanted] = true unless metadata[:patchbay_asked_as]
  end
  config.filter_run_excluding(:patchbay_unwanted)
end
