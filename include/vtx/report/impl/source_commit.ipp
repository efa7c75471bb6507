#include <vtx/io/files.hpp>
#include <vtx/report/source_commit.hpp>

namespace vtx {

VTX_INLINE std::optional<SourceCommit> source_commit() {
  static const auto commit = []() -> std::optional<SourceCommit> {
    const Path file = std::filesystem::read_symlink("/proc/self/exe") += ".commit";
    if (!std::filesystem::exists(file)) return std::nullopt;
    const std::string text = read_text(file);
    return SourceCommit{text.substr(0, text.find_first_of(" \n")), text.contains(" dirty")};
  }();
  return commit;
}

}  // namespace vtx
