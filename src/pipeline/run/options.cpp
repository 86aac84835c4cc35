#include <vrecon/fuse.hpp>

#include "options/option_makers.hpp"

namespace vrecon {
namespace {

Option make_also_option(std::vector<MeshFormat>& formats) {
  using Words = std::vector<std::string>;
  Option option =
      name_option("also", Words(), "Write this format too; may be repeated", list_names(kMeshFormatNames, "|"));
  option.get = [&formats] {
    Words words;
    for (const auto& [word, format] : kMeshFormatNames) {
      if (std::ranges::count(formats, format) > 0) words.emplace_back(word);
    }
    return OptionValue(words);
  };
  option.set = [&formats](const OptionValue& words) {
    formats.clear();
    for (const std::string& word : std::get<Words>(words)) formats.push_back(value_of(word, kMeshFormatNames, "also"));
  };
  return option;
}

Settings settings_of(ReconstructorOptions& reconstruction, OutputOptions& output) {
  Settings all = reconstruction.settings();
  std::ranges::copy(join_settings({{"take", output.take.settings()}}), std::back_inserter(all));
  return all;
}

}  // namespace

std::vector<Option> option_table(ReconstructorOptions& reconstruction, OutputOptions& output) {
  std::vector<Option> table = {
      deciding_output(make_option("format", output.format, kMeshFormatNames,
                                  "take is one small video with sound, for showing; glb and usd stand upright")),
      deciding_output(make_also_option(output.also)),
      deciding_output(make_option("page", output.page, "Write no index.html")),
      deciding_output(make_option("report", output.report, "Write no report.json and preview.png")),
      make_option("resume", output.resume, "Make only the frames that an interrupted run left missing"),
      make_option("audio", output.audio, "With --format take: its sound, from any sound or video file", "FILE"),
      make_option("audio_offset_ms", output.audio_offset_ms, "The sound starts this long after frame 0")};
  std::ranges::copy(option_table(reconstruction), std::back_inserter(table));
  FuseJob defaults;
  *std::ranges::find(table, "settings", &Option::name) =
      make_settings_option(settings_of(reconstruction, output), settings_of(defaults.reconstruction, defaults.output));
  return table;
}

std::vector<Option> option_table(FuseJob& job) {
  std::vector<Option> table = option_table(job.reading);
  table.push_back(
      make_option("background", job.background, "A capture of the empty room, by the same cameras", "CAPTURE"));
  std::ranges::copy(option_table(job.reconstruction, job.output), std::back_inserter(table));
  return table;
}

}  // namespace vrecon
