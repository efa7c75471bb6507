#include <array>
#include <map>
#include <regex>
#include <set>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include <vtx/io/files.hpp>
#include <vtx/io/lines.hpp>

using namespace vtx;

namespace {

using Folders = std::set<std::string>;

const std::array<Folders, 6> layer_rows{{{"core", "io"},
                                         {"media", "text", "kernels"},
                                         {"data", "samplers", "metrics", "nn", "cluster"},
                                         {"encoders", "losses", "decoding", "analysis"},
                                         {"models", "train"},
                                         {"search", "report", "experiment"}}};
const Folders host_layers{"core", "io", "media", "text", "data", "samplers", "metrics", "analysis", "report"};

/// Past the last row for what is no layer.
std::size_t layer_row(const std::string& folder) {
  return std::ranges::find_if(layer_rows, [&](const Folders& row) { return row.contains(folder); }) -
         layer_rows.begin();
}

/// Why a file in `layer` may not include `header`; empty if it may.
std::string layer_violation(const std::string& layer, const Path& header) {
  const std::string library = *header.begin();
  const bool is_host = host_layers.contains(layer);
  if (library == "vtx") {
    const std::string target = *std::next(header.begin());
    if (layer_row(target) == layer_rows.size()) return "an umbrella header";
    if (layer_row(target) > layer_row(layer)) return "a later row";
    if (is_host && !host_layers.contains(target)) return "a layer that needs LibTorch";
  }
  if (library == "..") return "a relative path";
  if (is_host && Folders{"torch", "ATen", "c10"}.contains(library)) return "LibTorch";
  if (layer != "media" && (library.starts_with("libav") || library.starts_with("libsw"))) return "FFmpeg";
  return "";
}

/// From each file, such as "vtx/io/files.hpp", to what it includes.
using Includes = std::map<std::string, std::vector<std::string>>;

Includes library_includes() {
  const Path root = Path(VTX_SOURCE_DIR) / "include";
  const std::regex directive(R"(#\s*include\s*[<"]([^>"]+))");
  Includes includes;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
    if (!entry.is_regular_file()) continue;
    auto& own = includes[entry.path().lexically_relative(root)];
    const std::string text = read_text(entry.path());
    for (std::string_view rest = text; !rest.empty();) {
      const std::string line(trim_blanks(take_line(rest)));
      std::smatch match;
      if (line.starts_with('#') && std::regex_search(line, match, directive)) own.push_back(match.str(1));
    }
  }
  return includes;
}

/// Whether `header` is needed again before it has declared anything. Its own .ipp comes last, so that may.
bool needs_itself(const std::string& header, const Includes& includes) {
  std::vector<std::string> waiting = includes.at(header);
  std::erase_if(waiting, [](const std::string& file) { return file.ends_with(".ipp"); });
  std::set<std::string> seen;
  while (!waiting.empty()) {
    const auto next = includes.find(waiting.back());
    waiting.pop_back();
    if (next != includes.end() && seen.insert(next->first).second)
      waiting.insert(waiting.end(), next->second.begin(), next->second.end());
  }
  return seen.contains(header);
}

}  // namespace

TEST_CASE("The layer rules catch each kind of wrong include") {
  CHECK(layer_violation("text", "vtx/media/video.hpp").empty());
  CHECK(layer_violation("media", "libavcodec/avcodec.h").empty());
  CHECK(layer_violation("io", "vtx/text/unicode.hpp") == "a later row");
  CHECK(layer_violation("experiment", "vtx/retrieval.hpp") == "an umbrella header");
  CHECK(layer_violation("report", "vtx/nn/linear.hpp") == "a layer that needs LibTorch");
  CHECK(layer_violation("io", "../text/unicode.hpp") == "a relative path");
  CHECK(layer_violation("metrics", "ATen/ATen.h") == "LibTorch");
  CHECK(layer_violation("encoders", "libswscale/swscale.h") == "FFmpeg");
}

TEST_CASE("Every header keeps to the layer rules") {
  const Includes includes = library_includes();
  REQUIRE(!includes.at("vtx/io/files.hpp").empty());
  for (const auto& [file, headers] : includes) {
    const Path below = Path(file).lexically_relative("vtx");
    if (!below.has_parent_path()) continue;  // umbrella headers may include anything
    const std::string layer = *below.begin();
    CAPTURE(file);
    CHECK(layer_row(layer) < layer_rows.size());
    for (const std::string& header : headers) {
      if (const auto violation = layer_violation(layer, header); !violation.empty())
        FAIL_CHECK(header << " is " << violation);
    }
  }
}

// Such a cycle is harmless in this repository's build, where headers leave their .ipp files out.
TEST_CASE("No header is included again through the .ipp of one that it includes") {
  const Includes cycle{{"a.hpp", {"b.hpp"}}, {"b.hpp", {"b.ipp"}}, {"b.ipp", {"a.hpp", "b.hpp"}}};
  CHECK(needs_itself("a.hpp", cycle));
  CHECK(!needs_itself("b.hpp", cycle));
  const Includes includes = library_includes();
  for (const auto& [file, headers] : includes) {
    if (file.ends_with(".hpp") && needs_itself(file, includes)) FAIL_CHECK(file << " needs itself");
  }
}
