#pragma once

#include <vtx/core/command_line.hpp>

// Each command is one file beside this one.
namespace vtx::commands {

void caption(Arguments arguments);
void check(Arguments arguments);
void corpus(Arguments arguments);
void encode(Arguments arguments);
void evaluate(Arguments arguments);
void export_model(Arguments arguments);
void index(Arguments arguments);
void report(Arguments arguments);
void score(Arguments arguments);
void search(Arguments arguments);
void serve(Arguments arguments);

}  // namespace vtx::commands
