# Ruby loads this at its start when agnt runs a project's tests. It has RSpec and Minitest write their
# results beside this file. It requires no library, since Bundler may want another version of it.
module AgntProbe
  HERE = __dir__
  FILES = File.read(File.join(HERE, "files")).split("\n")
  IS_COPY = File.exist?(File.join(HERE, "copy"))
  VARIABLES = File.read(File.join(HERE, "variables")).split("\n").map { |line| line.split("\t", 3) }

  class << self
    attr_accessor :reporter
  end

  # Takes the probes out of the environment. A script may have changed a variable since, so only agnt's part goes.
  def self.engage
    return if @is_engaged

    @is_engaged = mark("engaged")
    restore(ENV)
    # Bundler keeps the environment from before it started, for the programs that a test runs outside the bundle.
    restore(Bundler::ORIGINAL_ENV) if defined?(Bundler::ORIGINAL_ENV) && !Bundler::ORIGINAL_ENV.frozen?
  end

  def self.restore(environment)
    VARIABLES.product(["", "BUNDLER_ORIG_"]).each do |(name, separator, added), prefix|
      value = environment[prefix + name]
      if value == added
        environment.delete(prefix + name)
      elsif value
        padded = separator + value + separator
        environment[prefix + name] = padded.sub(separator + added + separator, separator)[1...-1]
      end
    end
  end

  def self.mark(name)
    File.write(File.join(HERE, name), "")
  end

  # Tests may stub File, so the results are opened before they start.
  def self.begin_run
    engage
    @results ||= File.open(File.join(HERE, "#{Process.pid}.jsonl"), "a").tap { |file| file.sync = true }
  end

  def self.record(file, name, outcome, message = nil)
    fields = { file: file, name: name, outcome: outcome, message: message }.reject { |_, value| value.nil? }
    @results&.write("{#{fields.map { |key, value| "\"#{key}\":#{quoted(value)}" }.join(",")}}\n")
  rescue StandardError
    # A test without a name is better than one that fails for the probe's sake.
  end

  def self.quoted(value)
    text = value.to_s.dup.force_encoding("UTF-8").scrub
    "\"#{text.gsub(/["\\\x00-\x1f]/) { |character| format("\\u%04x", character.ord) }}\""
  end

  # An example without a title is described by what it last matched, which changes when it fails.
  def self.title(example)
    return example.description unless example.metadata[:description_args].empty?

    untitled = example.example_group.examples.select { |other| other.metadata[:description_args].empty? }
    "example #{untitled.index(example).to_i + 1}"
  end

  module RSpecReporter
    def start(expected, *)
      AgntProbe.begin_run
      @agnt_left = expected
      AgntProbe.mark("stops-early") if RSpec.configuration.fail_fast
      super
    end

    def example_finished(example)
      @agnt_left &&= @agnt_left - 1
      titles = example.example_group.parent_groups.reverse.map(&:description) << AgntProbe.title(example)
      outcome = { passed: "pass", failed: "fail" }.fetch(example.execution_result.status, "skip")
      file = File.expand_path(example.metadata[:rerun_file_path])
      AgntProbe.record(file, titles.reject(&:empty?).join(" > "), outcome, example.exception&.message) if @agnt_left
      super
    end

    # After an example has called `exit`, RSpec prints its usual summary.
    def finish
      is_explained = RSpec.world.non_example_failure || (RSpec.configuration.fail_fast && !failed_examples.empty?)
      STDERR.puts "\nagnt: RSpec did not run to its end" if @agnt_left&.positive? && !is_explained
      super
    end
  end

  module RSpecConfiguration
    def fail_fast
      IS_COPY ? nil : super
    end

    def load_spec_files
      AgntProbe.engage
      super
    end

    def files_to_run
      FILES.empty? ? super : super.select { |file| FILES.include?(File.basename(file)) }
    end
  end

  module MinitestReporter
    def start
      AgntProbe.begin_run
      # A test may make a reporter of its own.
      AgntProbe.reporter ||= self
      super
    end

    def record(result)
      if equal?(AgntProbe.reporter)
        owner = result.respond_to?(:klass) ? result.klass : result.class.name
        name = result.name =~ /\Atest_\d{4}_/ ? "#{owner} > #{$'}" : "#{owner}.#{result.name}"
        outcome = result.skipped? ? "skip" : result.passed? ? "pass" : "fail"
        AgntProbe.record(nil, name, outcome, result.failure&.message)
      end
      super
    end
  end

  PATCHES = {
    "RSpec::Core::Reporter" => RSpecReporter,
    "RSpec::Core::Configuration" => RSpecConfiguration,
    "Minitest::CompositeReporter" => MinitestReporter
  }.freeze
  NAME = Module.instance_method(:name)

  TracePoint.trace(:end) do |point|
    patch = PATCHES[NAME.bind(point.self).call]
    point.self.prepend(patch) if patch
  end
end
