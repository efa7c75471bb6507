#pragma once

#include <string>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/report/stored_run.hpp>

namespace vtx {

/// Pictures of clips for one page. Each is embedded once, in the style sheet, however often it is shown.
class Thumbnails {
 public:
  /// An element with this many square frames in a row. Without its picture it shows the clip's id. The clip
  /// must outlive this.
  std::string html(const TestClip& clip, int frames);

  /// Decodes the pictures, the longest strips first, and starts on none after `limit_s`. A video that cannot
  /// be read gets none.
  std::string style(double limit_s) const;

 private:
  struct Picture {
    const TestClip* clip;
    int frames;
    bool operator==(const Picture&) const = default;
  };
  std::vector<Picture> pictures_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/report/impl/thumbnails.ipp>
#endif
