#include <vtx/search/commands.hpp>

#include "../commands.hpp"

void vtx::commands::search(Arguments arguments) { search_command(arguments); }
