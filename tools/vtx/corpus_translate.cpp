#include <iostream>
#include <map>

#include <vtx/analysis/google_translator.hpp>
#include <vtx/analysis/post_editing.hpp>
#include <vtx/analysis/program_translator.hpp>
#include <vtx/report/table.hpp>
#include <vtx/text/unicode.hpp>

#include "corpus.hpp"

namespace vtx::commands {
namespace {

void print_counts(std::string title, const JsonObject& counts, bool json) {
  Table table{.title = std::move(title), .columns = {"What", "Count"}};
  for (const auto& entry : counts)
    table.rows.push_back({std::string(entry.key()), format_json(entry.value())});
  std::cout << (json ? format_json(counts) + '\n' : format_table(table));
}

// Names the first few flagged captions, and adds each flag's count to `counts`.
void count_flags(std::span<const Caption> sources, std::span<const Caption> translations,
                 JsonObject& counts) {
  constexpr std::size_t named = 5;
  std::map<std::string_view, std::size_t> found{{"empty", 0}, {"untranslated", 0}, {"length", 0}};
  for (std::size_t at = 0; const std::string_view flag : flag_translations(sources, translations)) {
    if (!flag.empty() && ++found[flag] <= named) {
      note(R"(Caption {} is flagged {}: "{:.80}" became "{:.80}")", at + 1, flag, sources[at].text,
           translations[at].text);
    }
    ++at;
  }
  for (const auto& [flag, count] : found) counts[std::format("flagged_{}", flag)] = count;
}

}  // namespace

void corpus_translate(Arguments arguments) {
  Path file, out, sheet, memory_folder;
  ProgramTranslator program;
  GoogleTranslator google;
  bool use_google = false, dry_run = false, json = false;
  CommandLine line("vtx corpus translate FILE --out FILE (--program COMMAND | --google --to LANGUAGE)",
                   "Translates a caption file line for line. Run it again to resume.");
  line.positional("FILE", file)
      .required("out", out, "The translated captions; a .csv also keeps times, splits and groups")
      .option("program", program.command, "Shell command that prints one line for each line it reads")
      .option("batch", program.batch_lines, "Lines for each start of the program")
      .flag("google", use_google,
            std::format("Use Cloud Translation v2, with the key in {}", google_key_variable))
      .option("from", google.source_language, "The captions' language; Google otherwise detects it")
      .option("to", google.target_language, "Google's code of the language to translate into")
      .option("endpoint", google.endpoint, "The service's address")
      .option("memory", memory_folder, "Folder of the translations so far (default: OUT, ending in .memory)")
      .option("sheet", sheet, "Also write a CSV file for post-editing")
      .flag("dry-run", dry_run, "Only count what would be sent")
      .flag("json", json, "Print JSON");
  line.parse(arguments);
  if (use_google == !program.command.empty()) throw UsageError("choose either --program COMMAND or --google");
  if (use_google && google.target_language.empty()) throw UsageError("--google needs --to, such as --to id");
  if (memory_folder.empty()) memory_folder = Path(out).replace_extension(".memory");

  const std::vector<Caption> sources =
      read_captions(file, {.keep_empty = true, .language = google.source_language});
  TranslationMemory memory(memory_folder, use_google ? google.identity() : program.identity());
  const std::vector<std::string> pending = memory.pending(sources);
  std::size_t characters = 0;
  for (const std::string& text : pending) characters += unicode::decode(text).size();
  JsonObject counts{{"captions", sources.size()}, {"sent", pending.size()}, {"characters_sent", characters}};
  if (dry_run) return print_counts("What a real run would send", counts, json);

  const std::vector<Caption> translations =
      use_google ? translate_captions(sources, google, memory) : translate_captions(sources, program, memory);
  write_keeping_earlier(out, [&] { write_translations(out, translations); });
  if (!sheet.empty()) write_keeping_earlier(sheet, [&] { export_for_editing(sheet, sources, translations); });
  count_flags(sources, translations, counts);
  print_counts("Translation", counts, json);
}

void corpus_export(Arguments arguments) {
  Path source_file, translated_file, sheet;
  std::string language;
  bool json = false;
  CommandLine line("vtx corpus export SOURCES TRANSLATIONS --out SHEET",
                   "Writes a CSV file for post-editing.");
  line.positional("SOURCES", source_file)
      .positional("TRANSLATIONS", translated_file)
      .required("out", sheet, "The CSV file")
      .option("from", language, "The rows of SOURCES to read, if it has several languages")
      .flag("json", json, "Print JSON");
  line.parse(arguments);
  const auto sources = read_captions(source_file, {.keep_empty = true, .language = language});
  const auto translations = read_captions(translated_file, {.keep_empty = true});
  JsonObject counts{{"captions", sources.size()}};
  count_flags(sources, translations, counts);
  write_keeping_earlier(sheet, [&] { export_for_editing(sheet, sources, translations); });
  print_counts("Export", counts, json);
}

void corpus_import(Arguments arguments) {
  Path sheet, translated_file, out;
  bool json = false;
  CommandLine line("vtx corpus import SHEET TRANSLATIONS --out FILE",
                   "Applies a sheet's edits to the translations that it was exported from.");
  line.positional("SHEET", sheet)
      .positional("TRANSLATIONS", translated_file)
      .required("out", out, "The edited captions")
      .flag("json", json, "Print JSON");
  line.parse(arguments);
  const auto translations = read_captions(translated_file, {.keep_empty = true});
  const std::vector<Caption> edited = import_edits(sheet, translations);
  write_keeping_earlier(out, [&] { write_translations(out, edited); });
  std::size_t changed = 0, empty = 0;
  for (std::size_t at = 0; at < edited.size(); ++at) {
    if (edited[at] != translations[at]) ++changed;
    if (edited[at].text.empty()) ++empty;
  }
  print_counts("Import", {{"captions", edited.size()}, {"edited", changed}, {"empty", empty}}, json);
}

}  // namespace vtx::commands
