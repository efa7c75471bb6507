// Kernel microbenchmarks: each tuned kernel against its plain LibTorch form, at the towers' sizes.
//
//   ./run bench [--only TEXT] [--precision fp32|bf16] [--threads N] [--json]
#include <iostream>

#include <ATen/ATen.h>

#include <vtx/core/json.hpp>
#include <vtx/kernels/attention.hpp>
#include <vtx/kernels/norm.hpp>
#include <vtx/kernels/product.hpp>
#include <vtx/kernels/runtime.hpp>
#include <vtx/report/table.hpp>

#include "timing.hpp"

namespace {

using namespace vtx;

struct Case {
  std::string name;
  double operations;
  std::function<void()> tuned, plain;
};

Case linear_case(const std::string& name, std::int64_t rows, std::int64_t in, std::int64_t out,
                 at::ScalarType dtype, const kernels::LinearOptions& options = {}) {
  const at::Tensor x = at::randn({rows, in}).to(dtype), weight = at::randn({out, in}),
                   bias = at::randn({out});
  const at::Tensor converted = weight.to(dtype);
  const auto packed = std::make_shared<kernels::PackedWeights>();
  return {std::format("{} {}x{}x{}", name, rows, in, out), 2.0 * static_cast<double>(rows * in * out),
          [=] { kernels::linear(x, weight, bias, *packed, options); },
          [=] { kernels::plain::linear(x, converted, bias, options); }};
}

Case attention_case(std::int64_t count, std::int64_t length, std::int64_t heads, std::int64_t width,
                    at::ScalarType dtype) {
  const Ragged all = Ragged::of_equal(at::randn({count, length, 3 * width}).to(dtype));
  const auto qkv = all.rows.chunk(3, 1);
  const auto with = [=](auto kernel) {
    return [=] { kernel(all.with(qkv[0]), all.with(qkv[1]), qkv[2], heads, false); };
  };
  return {std::format("attention {}x{}x{}", count, length, width),
          4.0 * static_cast<double>(count * length * length * width), with(kernels::attention),
          with(kernels::plain::attention)};
}

Case norm_case(std::int64_t rows, std::int64_t width, at::ScalarType dtype) {
  const at::Tensor x = at::randn({rows, width}), gain = at::randn({width});
  const auto with = [=](auto kernel) { return [=] { kernel(x, gain, gain, 1e-6, dtype); }; };
  return {std::format("layer norm {}x{}", rows, width), 7.0 * static_cast<double>(rows * width),
          with(kernels::layer_norm), with(kernels::plain::layer_norm)};
}

void bench(Arguments arguments) {
  RuntimeOptions options;
  std::string only;
  bool json = false;
  CommandLine line("bench [OPTIONS]", "Times each tuned kernel against its plain LibTorch form.");
  options.add_to(line);
  line.option("only", only, "Run the kernels whose names contain this")
      .flag("json", json, "Print JSON")
      .parse(arguments);
  const Precision precision = options.start().precision;
  const auto dtype = dtype_of(precision);

  Table table{.title = std::format("Kernels in {}", name_of(precision)),
              .columns = {"Kernel", "Tuned, µs", "GFLOP/s", "Plain, µs", "Ratio"}};
  JsonObject figures;
  for (const Case& each :
       {linear_case("linear", 788, 768, 2304, dtype),
        linear_case("linear + GELU", 788, 768, 3072, dtype, {.activation = kernels::Activation::gelu}),
        linear_case("linear + residual", 788, 3072, 768, dtype, {.residual = at::zeros({788, 768})}),
        linear_case("linear + GELU", 771, 384, 1536, dtype, {.activation = kernels::Activation::gelu}),
        linear_case("linear", 12, 768, 3072, dtype), attention_case(4, 197, 12, 768, dtype),
        attention_case(12, 50, 12, 768, dtype), attention_case(48, 16, 12, 384, dtype),
        norm_case(788, 768, dtype)}) {
    if (!each.name.contains(only)) continue;
    const double tuned_s = median_seconds(each.tuned), plain_s = median_seconds(each.plain);
    figures[each.name] = {{"tuned_s", tuned_s}, {"plain_s", plain_s}, {"ratio", plain_s / tuned_s}};
    table.rows.push_back({each.name, std::format("{:.0f}", tuned_s * 1e6),
                          std::format("{:.0f}", each.operations / tuned_s / 1e9),
                          std::format("{:.0f}", plain_s * 1e6), std::format("{:.2f}", plain_s / tuned_s)});
  }
  std::cout << (json ? format_json(figures) + "\n" : format_table(table));
}

}  // namespace

int main(int argc, char** argv) { return run_main(argc, argv, bench); }
