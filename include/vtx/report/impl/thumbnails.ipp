#include <algorithm>
#include <atomic>
#include <format>
#include <functional>
#include <numeric>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include <vtx/core/parallel.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/media/jpeg.hpp>
#include <vtx/report/filmstrip.hpp>
#include <vtx/report/svg.hpp>
#include <vtx/report/thumbnails.hpp>

namespace vtx {
namespace detail {

VTX_INLINE std::string encode_base64(const std::string& bytes) {
  namespace iterators = boost::archive::iterators;
  using Letters = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  return std::string(Letters(bytes.data()), Letters(bytes.data() + bytes.size()))
      .append((3 - bytes.size() % 3) % 3, '=');
}

}  // namespace detail

VTX_INLINE std::string Thumbnails::html(const TestClip& clip, int frames) {
  const Picture picture{&clip, frames};
  const std::size_t number = std::ranges::find(pictures_, picture) - pictures_.begin();
  if (number == pictures_.size()) pictures_.push_back(picture);
  return std::format(R"(<div class="clip clip{}{}" style="--frames:{}" title="{}: {}">{}</div>)", number,
                     frames > 1 ? " strip" : "", frames, escape_markup(clip.id),
                     escape_markup(clip.captions.front()), escape_markup(clip.id));
}

VTX_INLINE std::string Thumbnails::style(double limit_s) const {
  std::vector<std::size_t> order(pictures_.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t number) { return pictures_[number].frames; });
  std::vector<std::string> rules(pictures_.size());
  const Stopwatch watch;
  std::atomic<int> late = 0;
  parallel_for(order.size(), [&](std::size_t place) {
    const auto [clip, frames] = pictures_[order[place]];
    if (std::error_code unknown; limit_s == 0 || !std::filesystem::is_regular_file(clip->video, unknown))
      return;
    if (watch.seconds() >= limit_s) {
      ++late;
      return;
    }
    try {
      const Image strip = filmstrip({clip->video, clip->start_s, clip->end_s}, frames, 144);
      rules[place] = std::format(
          ".clip.clip{} {{ color: transparent; background-image: url(data:image/jpeg;base64,{}) }}\n",
          order[place], detail::encode_base64(encode_jpeg(strip, 70)));
    } catch (const Error& failure) {
      note("No picture: {}", failure.what());
    }
  });
  if (late > 0) note("The report lacks {} pictures, to save time; `vtx report` draws them all", late.load());
  return std::ranges::fold_left(rules, std::string(), std::plus());
}

}  // namespace vtx
