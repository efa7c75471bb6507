#include <vtx/experiment/evaluate_command.hpp>

#include "../commands.hpp"

void vtx::commands::evaluate(Arguments arguments) { evaluate_command(arguments); }
