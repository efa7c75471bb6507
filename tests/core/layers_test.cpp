#include <array>
#include <regex>
#include <set>

#include <catch2/catch_test_macros.hpp>

#include <vtx/io/files.hpp>
#include <vtx/io/lines.hpp>

using namespace vtx;

namespace {

using Folders = std::set<std::string>;

const std::array<Folders, 6> layer_rows{{{"core", "io"},
                                         {"media", "text", "kernels"},
                                         {"data", "samplers", "metrics", "nn"},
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
  const Path root = Path(VTX_SOURCE_DIR) / "include" / "vtx";
  const std::regex directive(R"(#\s*include\s*[<"]([^>"]+))");
  int includes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
    const Path file = entry.path().lexically_relative(root);
    if (!entry.is_regular_file() || !file.has_parent_path())
      continue;  // umbrella headers may include anything
    const std::string layer = *file.begin(), text = read_text(entry.path());
    CAPTURE(file);
    CHECK(layer_row(layer) < layer_rows.size());
    for (std::string_view rest = text; !rest.empty();) {
      const std::string line(trim_blanks(take_line(rest)));
      std::smatch match;
      if (!line.starts_with('#') || !std::regex_search(line, match, directive)) continue;
      ++includes;
      if (const auto violation = layer_violation(layer, match.str(1)); !violation.empty()) {
        FAIL_CHECK(line << " is " << violation);
      }
    }
  }
  CHECK(includes > 0);
}
