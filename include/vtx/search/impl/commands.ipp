#include <algorithm>
#include <chrono>
#include <cmath>
#include <future>
#include <iostream>

#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/trim.hpp>

#include <vtx/core/progress.hpp>
#include <vtx/core/valid_utf8.hpp>
#include <vtx/data/video_files.hpp>
#include <vtx/io/csv.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/io/npy.hpp>
#include <vtx/models/saved_captioner.hpp>
#include <vtx/search/commands.hpp>
#include <vtx/search/indexer.hpp>
#include <vtx/search/site.hpp>

namespace vtx {
namespace detail {

/// The options that the three commands share.
struct IndexChoice {
  Path file = "videos.vtx";
  std::string model;
  RuntimeOptions runtime;

  void add_to(CommandLine& line, const std::string& model_help) {
    line.option("index", file, "The index file").option("model", model, model_help);
    runtime.add_to(line);
  }

  Searcher open_searcher(Runtime started, const OwnParts& own) const {
    IndexFile index = IndexFile::open(file);
    auto loaded = index.settings().model.found_at(model).load(started, own);
    return {std::move(index), std::move(loaded)};
  }
};

inline constexpr const char* moved_model_help = "Where the index's model is now, if its folder was moved";

/// A file's name must not break the line, or steer the terminal.
VTX_INLINE std::string as_one_line(std::string_view text) {
  std::string line = as_valid_utf8(text);
  std::ranges::replace_if(line, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
  return line;
}

/// Makes runs on one index take turns. The lock is in the cache so that the index stays one file.
VTX_INLINE std::unique_ptr<FileLock> lock_index(const Path& file) {
  const std::string name = fingerprint(weakly_canonical(absolute(file)).native());
  auto lock = std::async(std::launch::async,
                         [&] { return std::make_unique<FileLock>(cache_folder() / "locks" / name); });
  if (lock.wait_for(std::chrono::seconds(1)) == std::future_status::timeout)
    note("Waiting for another run that is updating {}", file.string());
  return lock.get();
}

VTX_INLINE void print_indexing(const IndexingReport& report, const IndexFile& index, bool json) {
  for (const std::string& failure : report.failures) log_line(as_one_line(failure));
  if (report.unavailable > 0) {
    note(
        "Kept {} indexed videos whose folder is missing, empty or unreadable. If they are gone for good, add "
        "--prune.",
        report.unavailable);
  }
  const IndexTotals totals = index.totals();
  if (json) {
    std::cout << format_json({{"added", report.added},
                              {"unchanged", report.unchanged},
                              {"removed", report.removed},
                              {"failed", report.failures.size()},
                              {"moved", report.moved},
                              {"unavailable", report.unavailable},
                              {"videos", totals.videos},
                              {"windows", totals.windows}})
              << '\n';
    return;
  }
  std::cout << std::format(
      "{} added, {} unchanged{}, {} removed, {} failed\n{} holds {} videos: {} in {} windows\n", report.added,
      report.unchanged, report.moved > 0 ? std::format(" ({} moved)", report.moved) : "", report.removed,
      report.failures.size(), index.path().string(), totals.videos, format_duration(totals.duration_s),
      totals.windows);
}

VTX_INLINE void require_within(std::string_view option, std::int64_t value, std::int64_t least) {
  if (value < least || value > max_search_candidates)
    throw UsageError("--{} must be from {} to {}, not {}", option, least, max_search_candidates, value);
}

VTX_INLINE void print_hits(const std::vector<Hit>& hits, bool json) {
  const auto clock = [](double seconds) {
    const long whole = std::lround(seconds);
    return whole < 3600 ? std::format("{}:{:02}", whole / 60, whole % 60)
                        : std::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
  };
  JsonArray list;
  for (const auto& [moment, score] : hits) {
    list.emplace_back(describe_moment(moment)).get_object()["score"] = score;
    if (json) continue;
    std::cout << std::format("{:6.3f}\t{}-{}\t{}\n", score, clock(moment.start_s), clock(moment.end_s),
                             as_one_line(moment.video.path.native()));
  }
  if (json) std::cout << format_json(list) << '\n';
}

VTX_INLINE void export_embeddings(Searcher& searcher, const std::string& sentence, const Path& folder) {
  const auto write = [&](const char* name, const at::Tensor& vectors) {
    const at::Tensor values = vectors.cpu().contiguous();
    write_npy(folder / name, std::span(values.const_data_ptr<float>(), values.numel()), values.sizes());
  };
  std::vector<Moment> windows;
  write("embeddings.npy", searcher.window_vectors(windows));
  if (!sentence.empty()) write("query.npy", searcher.query_vector(sentence));
  std::vector<std::vector<std::string>> rows{{"path", "start_s", "end_s"}};
  for (const Moment& window : windows) {
    rows.push_back({as_valid_utf8(window.video.path.native()), std::format("{:.3f}", window.start_s),
                    std::format("{:.3f}", window.end_s)});
  }
  write_csv(folder / "windows.csv", rows);
  note("Wrote the embeddings of {} windows to {}", windows.size(), folder.string());
}

}  // namespace detail

VTX_INLINE void index_command(Arguments arguments, const OwnParts& own) {
  std::vector<Path> folders;
  detail::IndexChoice choice;
  std::optional<double> window_s;
  IndexingOptions options;
  bool no_cache = false, json = false;
  CommandLine line("vtx index FOLDER... [--index F] [--model M]",
                   "Adds the videos in folders to a search index, or brings it up to date with them.");
  line.positional("FOLDER", folders);
  choice.add_to(line, "clip (the default), concepts, or a trained model's folder; an index remembers it");
  line.option("window", window_s,
              "Seconds into which a new index cuts long videos (default: 10); 0 for never")
      .flag("prune", options.prune, "Also remove videos whose folder is missing or empty")
      .flag("retry", options.retry, "Read again the videos that failed before")
      .flag("no-cache", no_cache, "Neither read nor fill the feature cache")
      .flag("json", json, "Print the counts as JSON")
      .parse(arguments);
  if (window_s && *window_s != 0 && *window_s < 1)
    throw UsageError("--window must be 0 or at least 1, not {}", *window_s);
  if (!no_cache) options.cache = TensorCache();
  const Runtime runtime = choice.runtime.start();

  const auto lock = detail::lock_index(choice.file);
  std::optional<IndexFile> index = IndexFile::find(choice.file);
  const FolderListing listing(folders);
  const std::string folder_problems = boost::join(listing.problems(), "\n");
  IndexSettings settings;
  std::shared_ptr<const RetrievalModel> model;
  if (index) {
    settings = index->settings();
    settings.model = settings.model.found_at(choice.model);
    if (window_s.value_or(settings.window_s) != settings.window_s)
      throw Error("{} was made with --window {}; start another index with --index", choice.file.string(),
                  settings.window_s);
    if (to_json(settings) != to_json(index->settings())) index->write([&] { index->save(settings); });
  } else {
    if (listing.videos().empty()) throw Error("{}", folder_problems);
    settings.model =
        IndexModel::named(choice.model.empty() ? std::string(default_index_model) : choice.model);
    settings.window_s = window_s.value_or(settings.window_s);
    model = settings.model.load(runtime, own);  // first, so that a model which fails leaves no index behind
    index = IndexFile::create(choice.file, settings);
  }

  const IndexingReport report = update_index(
      *index, listing, [&] { return model ? model : settings.model.load(runtime, own); }, options);
  detail::print_indexing(report, *index, json);
  const bool pruned = options.prune && report.removed > 0;
  if (!listing.all_hold_videos() && !pruned) throw Error("{}", folder_problems);
  for (const std::string& problem : listing.problems()) log_line(detail::as_one_line(problem));
  if (index->totals().windows == 0 && !report.failures.empty())
    throw Error("none of the videos could be read");
  if (!model || json) return;
  const std::string named =
      choice.file == detail::IndexChoice().file ? "" : " --index " + choice.file.string();
  note("Search it with `vtx search SENTENCE{0}`, or in a browser with `vtx serve{0}`", named);
}

VTX_INLINE void search_command(Arguments arguments, const OwnParts& own) {
  std::vector<std::string> words;
  detail::IndexChoice choice;
  SearchOptions options;
  Path exported;
  bool json = false;
  CommandLine line("vtx search QUERY [--index F] [--top K]",
                   "Finds moments by a sentence or, if QUERY names a video or a picture, by that example.");
  line.positional("QUERY", words);
  choice.add_to(line, detail::moved_model_help);
  std::vector<std::string> with_query{""};  // --export needs none
  with_query.insert(with_query.end(), arguments.begin(), arguments.end());
  line.option("top", options.top, "How many hits to print")
      .option("per-video", options.per_video, "The most hits from one video; 0 for any number")
      .option("candidates", options.candidates, "How many windows get the model's fine-grained score")
      .option("export", exported, "Write the embeddings into this folder as .npy; QUERY may be left out")
      .flag("json", json, "Print a list of path, score and start_s")
      .parse(with_query);
  detail::require_within("top", options.top, 1);
  detail::require_within("per-video", options.per_video, 0);
  detail::require_within("candidates", options.candidates, 1);
  const std::string query = boost::trim_copy(boost::join(words, " "));
  if (query.empty() && exported.empty())
    throw UsageError("QUERY is missing\nusage: vtx search QUERY [--index F]");

  Searcher searcher = choice.open_searcher(choice.runtime.start(), own);
  const bool is_example = names_media_file(query);
  if (!exported.empty()) detail::export_embeddings(searcher, is_example ? "" : query, exported);
  if (query.empty()) return;
  const std::vector<Hit> hits =
      is_example ? searcher.find_like(Clip{query}, options) : searcher.find(query, options);
  if (hits.empty()) note("{} holds no videos yet", choice.file.string());
  detail::print_hits(hits, json);
}

VTX_INLINE void serve_command(Arguments arguments, const OwnParts& own) {
  detail::IndexChoice choice;
  WebAddress address;
  SearchOptions options;
  Path captioner;
  CommandLine line("vtx serve [--index F]", "Serves a page on which to search and play the indexed videos.");
  choice.add_to(line, detail::moved_model_help);
  line.option("captioner", captioner, "A captioning model's folder, to describe what is found")
      .option("host", address.host, "Address to listen on; anyone who can reach it can watch the videos")
      .option("port", address.port, "Port to listen on; 0 for any that is free")
      .option("allow-host", address.names, "Another name by which browsers may reach the server")
      .option("candidates", options.candidates, "How many windows get the model's fine-grained score")
      .parse(arguments);
  detail::require_within("candidates", options.candidates, 1);

  const Runtime runtime = choice.runtime.start();
  WebServer server(address);
  Searcher searcher = choice.open_searcher(runtime, own);
  SearchSite site(searcher, captioner.empty() ? nullptr : load_captioner(captioner, runtime), options);
  searcher.find("a video");  // loads the index and packs the weights, which the first visitor would wait for
  server.start([&](const WebRequest& request) { return site.answer(request); });
  if (!address.is_loopback())
    note("There is no password: anyone who can reach this address can watch the videos.");
  note("Serving {}; press Ctrl-C to stop", choice.file.string());
  std::cout << server.url() << '\n' << std::flush;
  server.wait();
}

}  // namespace vtx
