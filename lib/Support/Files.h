// Writing files without ever losing what they held.

#ifndef CG_SUPPORT_FILES_H
#define CG_SUPPORT_FILES_H

#include <string>
#include <string_view>
#include <system_error>

namespace cg {

/// Whether writing one would replace the other. They need not exist yet.
/// Streams and devices can take any number of writers.
bool isSameFile(const std::string &first, const std::string &second);

/// Replaces the file at `path`, so that at any moment it holds either what it
/// did or all of `contents`. Symbolic links are followed and permissions kept.
/// Devices and pipes are simply written to, and `-` is standard output.
std::error_code writeFileAtomically(const std::string &path,
                                    std::string_view contents);

/// Writes all of `contents` to an open file. Safe in a signal handler.
bool writeAll(int descriptor, std::string_view contents);

/// Likewise, but past a limit on the size of files it fails as on a full disk,
/// where `writeAll` brings a signal.
std::error_code writeToFile(int descriptor, std::string_view contents);

/// Discards what goes to standard error for as long as it lives.
class MutedStandardError {
public:
  MutedStandardError();
  MutedStandardError(const MutedStandardError &) = delete;
  ~MutedStandardError();

private:
  int saved;
};

} // namespace cg

#endif // CG_SUPPORT_FILES_H
