// Large constants are stored once for all the states of all the traces of one
// runner. A state holds only their keys, which are digests of their bytes.

#ifndef CG_TRACE_CONSTANTS_H
#define CG_TRACE_CONSTANTS_H

#include "Journal.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringSet.h"

#include <map>

namespace mlir {
class ParserConfig;
} // namespace mlir

namespace cg {

class ConstantPool {
public:
  /// `data` is a field of an entry of `journal`.
  void add(llvm::StringRef key, llvm::StringRef data,
           std::shared_ptr<Journal> journal);
  bool contains(llvm::StringRef key) const { return stored.contains(key); }
  bool empty() const { return stored.empty(); }

  /// Makes `config` read what `ConstantWriter::writeBytecode` wrote, always
  /// into the same context. With `elides`, each constant is a resource without
  /// data that is named after its key.
  void attachTo(const mlir::ParserConfig &config, bool elides);

  /// What `putBack` leaves out. The data of a resource is then its key.
  enum class Elision { None, Resources, All };
  /// Undoes `ConstantWriter::takeOut`.
  std::string putBack(llvm::StringRef text, Elision elision) const;

  /// Gives the resources of IR that was read from such text their data, of
  /// which all states share one copy.
  void fillResources(mlir::Operation *root);

private:
  mlir::Attribute getAttribute(mlir::ShapedType type, llvm::StringRef key,
                               llvm::StringRef resource, size_t alignment,
                               bool elides);

  llvm::StringMap<std::pair<llvm::StringRef, std::shared_ptr<Journal>>> stored;
  /// A context gives a resource another name each time that it is declared.
  llvm::StringMap<std::optional<mlir::DenseResourceElementsHandle>> resources;
  llvm::DenseMap<std::pair<const char *, mlir::Type>, mlir::Attribute> dense;
  llvm::StringMap<std::shared_ptr<mlir::AsmResourceBlob>> blobs;
};

/// Appends to a journal the constants that the pool lacks.
class ConstantWriter {
public:
  ConstantWriter(const ConstantPool &pool, Journal &journal)
      : pool(pool), journal(journal) {}

  /// Empty if `op` cannot be written.
  std::string writeBytecode(mlir::Operation *op);

  /// A line of printed IR, with keys in place of long strings of hex digits.
  std::string takeOut(llvm::StringRef line);

private:
  std::string store(llvm::StringRef data);

  const ConstantPool &pool;
  Journal &journal;
  llvm::StringSet<> written;
  llvm::DenseMap<mlir::Attribute, std::string> denseKeys;
};

} // namespace cg

#endif // CG_TRACE_CONSTANTS_H
