// The coarse search, warm, over vectors from .npy files; `./run compare search` makes them.
//
//   ./run coarse_search VECTORS.npy QUERIES.npy
#include <algorithm>
#include <iostream>

#include <ATen/ATen.h>

#include <vtx/io/npy.hpp>
#include <vtx/kernels/runtime.hpp>
#include <vtx/search/coarse_index.hpp>
#include <vtx/search/searcher.hpp>

#include "timing.hpp"

using namespace vtx;

void time_search(Arguments arguments) {
  Path vectors_file, queries_file;
  RuntimeOptions runtime{.device = "cpu"};
  CommandLine line("coarse_search VECTORS QUERIES", "Times the coarse search, one query at a time.");
  runtime.add_to(line.positional("VECTORS", vectors_file).positional("QUERIES", queries_file));
  line.parse(arguments);
  runtime.start();

  const auto load = [](const Path& file) {
    auto array = read_npy(file);
    if (array.dimension() != 2 || array.size() == 0) throw Error("{} must hold a matrix", file.string());
    return at::from_blob(array.data(), std::vector<std::int64_t>(array.shape().begin(), array.shape().end()))
        .clone();
  };
  const at::Tensor vectors = load(vectors_file), queries = load(queries_file);
  const auto row = [](const at::Tensor& matrix, std::int64_t number) {
    return std::span(matrix.const_data_ptr<float>() + number * matrix.size(1), matrix.size(1));
  };
  CoarseIndex index;
  for (std::int64_t i = 0; i < vectors.size(0); ++i) index.add(row(vectors, i));

  const SearchOptions defaults;
  std::vector<std::vector<std::int64_t>> found(queries.size(0));
  const double seconds = median_seconds([&] {
    for (std::int64_t i = 0; i < queries.size(0); ++i)
      found[i] = index.nearest(row(queries, i), defaults.candidates);
  });

  const at::Tensor exact = std::get<1>(queries.mm(vectors.t()).topk(std::min(defaults.top, vectors.size(0))));
  double kept = 0;
  for (std::int64_t i = 0; i < queries.size(0); ++i)
    kept += at::isin(exact[i], at::tensor(found[i])).sum().item<double>();
  std::cout << format_json({{"queries_per_s", static_cast<double>(queries.size(0)) / seconds},
                            {"share_of_exact_top_kept", kept / static_cast<double>(exact.numel())}})
            << '\n';
}

int main(int argc, char** argv) { return run_main(argc, argv, time_search); }
