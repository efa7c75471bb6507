// Times a text tower, tokenising included, on a file with one text a line.
#include <iostream>
#include <string>
#include <vector>

#include <vtx/core/progress.hpp>
#include <vtx/encoders/encode_texts.hpp>
#include <vtx/encoders/load.hpp>
#include <vtx/io/lines.hpp>

namespace {

using namespace vtx;

void time_embedding(Arguments arguments) {
  Path file;
  std::string name;
  RuntimeOptions runtime;
  CommandLine line("embed_texts FILE --text NAME", "Times a text tower.");
  line.positional("FILE", file).required("text", name, "Text tower: a hub name or a folder");
  runtime.add_to(line);
  line.parse(arguments);

  const std::string content = read_text(file);
  std::vector<std::string> texts;
  for (std::string_view rest = content; !rest.empty();) texts.emplace_back(take_line(rest));
  const auto tower = load_text_tower(Repository(name), runtime.start());
  tower->warm_up();

  const Stopwatch watch;
  const at::Tensor vectors = embed_sentences(*tower, texts);
  std::cout << format_json({{"texts_per_s", static_cast<double>(vectors.size(0)) / watch.seconds()}}) << '\n';
}

}  // namespace

int main(int argc, char** argv) { return run_main(argc, argv, time_embedding); }
