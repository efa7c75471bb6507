#include <vtx/search/commands.hpp>

#include "../commands.hpp"

void vtx::commands::serve(Arguments arguments) { serve_command(arguments); }
