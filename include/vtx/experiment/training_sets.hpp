#pragma once

#include <vtx/experiment/row.hpp>

// For `Row::altered`, in a table that compares training sets. The first set is that of --data, and the second
// is all that --train adds. Without --train they are the halves of the training split, in the order of its
// ids.
namespace vtx {

void first_training_set(RowContext& context);
void second_training_set(RowContext& context);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/training_sets.ipp>
#endif
