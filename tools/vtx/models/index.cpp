#include <vtx/search/commands.hpp>

#include "../commands.hpp"

void vtx::commands::index(Arguments arguments) { index_command(arguments); }
