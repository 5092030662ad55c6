// What the preloaded library and its caller agree on.

#ifndef CG_FOREIGN_COMMAND_PRELOAD_H
#define CG_FOREIGN_COMMAND_PRELOAD_H

namespace cg::preload {

/// Names the file of the plan. That has a line for each pass that is to come: a
/// mark and the name of its class. The library removes the file once the last
/// of them has come, or replaces it by `refusalMark` and a reason.
constexpr const char *planVariable = "CG_PASS_PLAN";

/// A pass is entered if the plan goes on with passes that it runs. After
/// `sweepsMark`, all is skipped until the next pass of the plan comes.
constexpr char runsMark = '+', entersMark = '>', skipsMark = '-',
               sweepsMark = '~', refusalMark = '!';

} // namespace cg::preload

#endif // CG_FOREIGN_COMMAND_PRELOAD_H
