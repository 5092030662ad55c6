// Text for people and for shells.

#ifndef CG_SUPPORT_TEXT_H
#define CG_SUPPORT_TEXT_H

#include <span>
#include <string>
#include <string_view>

namespace cg {

/// `word` as one word of a POSIX shell, quoted only if it has to be.
std::string shellQuote(std::string_view word);

/// The quoted words, with spaces between them.
std::string shellJoin(std::span<const std::string> words);

/// `text` with spaces for its control characters: one line, which cannot take
/// over a terminal.
std::string flattenToLine(std::string_view text);

/// `; did you mean 'a' or 'b'?` with the candidates nearest to `name`, to end
/// an error message with. Empty if none is near.
std::string suggestNames(std::string_view name,
                         std::span<const std::string> candidates);

} // namespace cg

#endif // CG_SUPPORT_TEXT_H
