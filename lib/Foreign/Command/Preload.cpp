// A library that is preloaded into a compiler. It uses only the C library, and
// sees only what the compiler writes. It does one of two jobs:
//
// - LLVM writes dumps a word at a time, which takes several times as long as
//   the compile. Without a plan, they are passed on a line at a time.
// - With a plan (see Steering.h) it is the debugger that MLIR's
//   --mlir-enable-debugger-hook expects. MLIR prints each pass that it is about
//   to run to standard output, and then asks what the debugger has chosen.

#include "Preload.h"

#include <array>
#include <cstdlib>
#include <fcntl.h>
#include <link.h>
#include <span>
#include <string_view>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

using namespace cg::preload;
using std::string_view;

static ssize_t passOn(int descriptor, string_view text) {
  return syscall(SYS_write, descriptor, text.data(), text.size());
}

namespace {
class Line {
public:
  string_view getText() const { return {bytes.data(), size}; }
  bool hasRoomFor(string_view text) const {
    return text.size() <= bytes.size() - size;
  }
  void add(string_view text) {
    size += text.copy(bytes.data() + size, bytes.size() - size);
  }
  void clear() { size = 0; }
  void flushTo(int descriptor) {
    for (ssize_t done = 0, count = 0; size_t(done) < size && count >= 0;
         done += count)
      count = passOn(descriptor, getText().substr(done));
    clear();
  }

private:
  std::array<char, 1 << 14> bytes{};
  size_t size = 0;
};
} // namespace

static thread_local Line line;
static void (*setControl)(int), (*addBreakpoint)(const char *);
/// The lines of the plan that are still to come, and the mark of the last one.
static string_view plan;
static char lastMark = runsMark;
/// Standard output, once that has been taken over.
static int realOutput = -1;

static const char *getPlanPath() {
  static const char *path = std::getenv(planVariable);
  return path;
}

static string_view mapFile(const char *path) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  off_t size = lseek(file, 0, SEEK_END);
  void *bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  return bytes == MAP_FAILED ? ""
                             : string_view(static_cast<char *>(bytes), size);
}

/// IREE does not export the debugger's functions, but has them in its table of
/// symbols.
static int findDebuggerFunctions(dl_phdr_info *object, size_t, void *) {
  string_view file =
      mapFile(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe");
  if (file.empty())
    return 0;
  const auto &header = *reinterpret_cast<const ElfW(Ehdr) *>(file.data());
  std::span sections(
      reinterpret_cast<const ElfW(Shdr) *>(&file[header.e_shoff]),
      header.e_shnum);
  for (const ElfW(Shdr) &section : sections) {
    if (section.sh_type != SHT_SYMTAB && section.sh_type != SHT_DYNSYM)
      continue;
    const char *names = &file[sections[section.sh_link].sh_offset];
    for (const ElfW(Sym) &symbol : std::span(
             reinterpret_cast<const ElfW(Sym) *>(&file[section.sh_offset]),
             section.sh_size / sizeof(ElfW(Sym)))) {
      auto take = [&](auto *&function, string_view name) {
        if (symbol.st_shndx != SHN_UNDEF && names + symbol.st_name == name)
          // NOLINTNEXTLINE(performance-no-int-to-ptr)
          function = reinterpret_cast<std::decay_t<decltype(function)>>(
              object->dlpi_addr + symbol.st_value);
      };
      take(setControl, "mlirDebuggerSetControl");
      take(addBreakpoint, "mlirDebuggerAddTagBreakpoint");
    }
  }
  return setControl && addBreakpoint;
}

/// Ends the compile, and leaves the reason in place of the plan.
[[noreturn]] static void giveUp(string_view reason, string_view pass = "") {
  unlink(getPlanPath());
  int file = open(getPlanPath(), O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  for (string_view part : {string_view(&refusalMark, 1), reason, pass})
    passOn(file, part);
  _exit(1);
}

static void attach() {
  if (realOutput < 0) {
    if (!dl_iterate_phdr(findDebuggerFunctions, nullptr))
      giveUp("the compiler is stripped of its symbols");
    plan = mapFile(getPlanPath());
    // LLVM does not buffer what goes to a device that is a terminal.
    realOutput = dup(STDOUT_FILENO);
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
  }
  addBreakpoint("pass-execution");
}

/// `action` is as in "`pass-execution` running `CSEPass` on Operation ...".
static void steer(string_view action) {
  constexpr string_view opening = "running `";
  constexpr int skipControl = 2;
  string_view pass = action.substr(action.find(opening) + opening.size());
  pass = pass.substr(0, pass.find('`'));
  if (plan.empty() || pass.ends_with("OpToOpPassAdaptor"))
    return;
  if (plan.substr(1, plan.find('\n') - 1) != pass ||
      (lastMark == sweepsMark && !action.ends_with("`builtin.module`\n"))) {
    // A pass that runs may have a pass manager of its own, which dumps nothing.
    if (lastMark == runsMark)
      return;
    if (lastMark == sweepsMark)
      return setControl(skipControl);
    giveUp("before the cut it comes to a pass that it did not run before, ",
           pass);
  }
  lastMark = plan.front();
  if (lastMark == skipsMark || lastMark == sweepsMark)
    setControl(skipControl);
  plan.remove_prefix(plan.find('\n') + 1);
  if (plan.empty())
    unlink(getPlanPath());
}

/// Returns whether `text` is part of a line that is meant for a debugger.
static bool hearAsDebugger(int descriptor, string_view text) {
  bool isGreeting = descriptor == STDERR_FILENO &&
                    text.starts_with("ExecutionContext registered");
  bool isAction = descriptor == STDOUT_FILENO && realOutput >= 0 &&
                  (text == "`" || text.starts_with("`pass-execution`"));
  if (!isGreeting && !isAction && line.getText().empty())
    return false;
  if (isGreeting)
    attach();
  line.add(text);
  if (text.ends_with('\n')) {
    if (descriptor == STDOUT_FILENO)
      steer(line.getText());
    line.clear();
  }
  return true;
}

/// Returns whether `text` has gone to the line at hand.
static bool gatherLine(string_view text) {
  if (!line.hasRoomFor(text))
    line.flushTo(STDERR_FILENO);
  if (!line.hasRoomFor(text))
    return false;
  line.add(text);
  if (text.find('\n') != string_view::npos)
    line.flushTo(STDERR_FILENO);
  return true;
}

[[gnu::destructor]] static void flushLastLine() { line.flushTo(STDERR_FILENO); }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] ssize_t
write(int descriptor, const void *bytes, size_t size) {
  string_view text(static_cast<const char *>(bytes), size);
  if (getPlanPath() ? hearAsDebugger(descriptor, text)
                    : descriptor == STDERR_FILENO && gatherLine(text))
    return ssize_t(size);
  bool isTakenOver = descriptor == STDOUT_FILENO && realOutput >= 0;
  return passOn(isTakenOver ? realOutput : descriptor, text);
}

extern "C" [[gnu::visibility("default")]] int isatty(int descriptor) noexcept {
  termios settings{};
  return (descriptor == STDOUT_FILENO && realOutput >= 0) ||
         tcgetattr(descriptor, &settings) == 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
