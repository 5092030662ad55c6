// A run that cannot write its temporary files fails for a reason that is
// neither its input nor a pass. Whichever process sees that, the tool ends with
// that message, and draws no conclusion from the run.

#ifndef CG_SUPPORT_WRITEFAILURE_H
#define CG_SUPPORT_WRITEFAILURE_H

#include <string>
#include <system_error>

namespace cg {

/// Call it before any child is started. The other functions do nothing without.
void watchForWriteFailures(std::string toolName, int exitStatus);

/// If `reason` is an error, has the tool end once the calling child has.
void noteWriteFailure(std::error_code reason);

/// The lack of room that another program's messages tell of, if they do.
std::error_code findWriteFailure(std::string_view log);

/// Fails if no more can be written to `folder`.
std::error_code checkForRoom(const std::string &folder);

/// Ends this process if it or any other of the tool has noted a failure.
void exitOnWriteFailure();

} // namespace cg

#endif // CG_SUPPORT_WRITEFAILURE_H
