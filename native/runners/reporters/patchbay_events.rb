# frozen_string_literal: true

# What the reporters for RSpec and minitest share: the request, and the writing of events.
module Patchbay
  TEXT_LIMIT = 20_000
  # Opened now, since a test may replace the file system.
  EVENTS = File.open(File.join(__dir__, "events"), "ab")
  EVENTS.sync = true

  class << self
    def emit(event, **fields)
      EVENTS.write("#{json.generate(tidy({ event: event, **fields }))}\n")
    end

    # The name by which a test was asked for, as a list of at most one, or nil if it was not asked for.
    # Each of `spellings` is a list of the test's titles, outermost first.
    def asked_as(file, *spellings)
      requests = wanted.select { |path, _| file == path || file.start_with?("#{path}/") }
      names = requests.map(&:last)
      found = names.compact.find { |name| spellings.any? { |titles| picks?(name, titles) } }
      return [found] if found

      [] if names.include?(nil)
    end

    def failure(error, message)
      trace = error.backtrace || []
      frames = trace.filter_map { |line| /\A(.+?):(\d+)(?::in |\z)/.match(line) }
      own = trace.grep_v(%r{/gems/|/lib/ruby/|\A<internal:})
      { message: message, trace: own.join("\n"), frames: frames.first(200).map { |it| [it[1], it[2].to_i, 1] } }
    end

    # From now on, `printed` has what the tests print.
    def note_output
      [$stdout, $stderr].each { |stream| stream.singleton_class.prepend(Tee) } unless @printed
      @printed = String.new
    end

    def note(texts)
      @printed << texts.join.b if @printed && @printed.size < TEXT_LIMIT
    end

    attr_reader :printed

    private

    # Loaded late, or Ruby's own version could clash with the one in the project's bundle.
    def json
      require "json" unless defined?(JSON.generate)
      JSON
    end

    def wanted
      @wanted ||= json.parse(File.read(File.join(__dir__, "request.json"), encoding: "UTF-8"))["wanted"]
                      .map { |path, name| [File.expand_path(path), name] }
    end

    # Whether `name` is one title or several in a row, joined in any of the usual ways.
    def picks?(name, titles)
      titles.each_index.any? { |first| spells?(name, titles.drop(first)) }
    end

    def spells?(name, titles)
      return false if titles.empty?

      # A symbol's name has the keyword before a class, and in place of a missing title.
      title = titles.first.empty? ? "(?:it|specify|example)" : "(?:(?:describe|context|feature)[ (]+:*)?#{Regexp.escape(titles.first)}"
      match = /\A#{title}(?:\z| > |::|[. #])/.match(name)
      match && (match.post_match.empty? || spells?(match.post_match, titles.drop(1)))
    end

    def tidy(value)
      case value
      when Hash then value.transform_values { |it| tidy(it) }
      when Array then value.map { |it| tidy(it) }
      when String then value.dup.force_encoding("UTF-8").scrub[0, TEXT_LIMIT]
      else value
      end
    end
  end

  # The streams stay what they are, since tests may reopen them.
  module Tee
    def write(*texts)
      Patchbay.note(texts)
      super
    end
  end
end
