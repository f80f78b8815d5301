# The launcher has Elixir load this before `mix test`, as a further formatter. It writes the results beside this file.
defmodule AgntProbe do
  use GenServer

  @here __DIR__

  def init(_options), do: {:ok, []}

  def handle_cast({:test_finished, test}, tests), do: {:noreply, [test | tests]}

  def handle_cast(event, tests) when elem(event, 0) == :suite_finished do
    groups = Enum.group_by(tests, &{&1.tags.file, name(&1)})
    lines = for {{file, name}, same} <- groups, line <- lines(file, name, same), do: line
    File.write(Path.join(@here, "#{System.pid()}.jsonl"), lines, [:append])
    {:noreply, []}
  end

  def handle_cast(_event, tests), do: {:noreply, tests}

  # A doctest is numbered within its module, so its name would change with every example above it.
  defp name(%{tags: %{test_type: :doctest}} = test) do
    "#{inspect(test.module)} > #{String.replace(to_string(test.name), ~r/ \(\d+\)$/, "")}"
  end

  defp name(test) do
    group = test.tags[:describe]
    title = String.replace_prefix(to_string(test.name), "#{test.tags.test_type} #{group && group <> " "}", "")
    [inspect(test.module), group, title] |> Enum.reject(&is_nil/1) |> Enum.join(" > ")
  end

  defp lines(file, name, tests) do
    sorted = Enum.sort_by(tests, &{byte_size(to_string(&1.name)), &1.name})

    for {test, place} <- Enum.with_index(sorted, 1), {outcome, message} <- outcome(test.state) do
      name = if place == 1, do: name, else: "#{name} (example #{place})"
      ~s({"file":#{quoted(file)},"name":#{quoted(name)},"outcome":"#{outcome}","message":#{quoted(message)}}\n)
    end
  end

  defp outcome(nil), do: [{"pass", ""}]
  defp outcome({:skipped, _}), do: [{"skip", ""}]
  defp outcome({:failed, [{:error, %{__exception__: true} = error, _} | _]}), do: [{"fail", Exception.message(error)}]
  defp outcome({:failed, [{kind, reason, _} | _]}), do: [{"fail", Exception.format_banner(kind, reason)}]
  defp outcome(_excluded_or_invalid), do: []

  defp quoted(text) do
    escaped = for <<byte <- text>>, do: if(byte < 32 or byte in [?", ?\\], do: "\\u00#{Base.encode16(<<byte>>)}", else: byte)
    IO.iodata_to_binary([?", escaped, ?"])
  end
end
