#pragma once

#include <functional>

#include <vtx/core/command_line.hpp>
#include <vtx/io/files.hpp>

// The commands under `vtx corpus`.
namespace vtx::commands {

void corpus_stats(Arguments arguments);
void corpus_compare(Arguments arguments);
void corpus_translate(Arguments arguments);
void corpus_export(Arguments arguments);
void corpus_import(Arguments arguments);

/// Calls `write`, which replaces `path`. A different file that was there, perhaps edited by hand, stays
/// beside it.
void write_keeping_earlier(const Path& path, const std::function<void()>& write);

}  // namespace vtx::commands
