#include "Elf.h"

#include "llvm/Object/ELF.h"

using namespace cg::analysis;
using llvm::ArrayRef;
using llvm::StringRef;
using RawElf = llvm::object::ELF64LEFile;

template <typename T>
static T orEmpty(llvm::Expected<T> value) {
  return llvm::expectedToOptional(std::move(value)).value_or(T());
}

static StringRef getContents(const RawElf &file, const RawElf::Elf_Shdr &part) {
  return part.sh_type == llvm::ELF::SHT_NOBITS
             ? ""
             : llvm::toStringRef(orEmpty(file.getSectionContents(part)));
}

static std::vector<ElfFile::Symbol>
readSymbols(const RawElf &file, ArrayRef<RawElf::Elf_Shdr> headers,
            const RawElf::Elf_Shdr &table) {
  StringRef names = orEmpty(file.getStringTableForSymtab(table));
  std::vector<ElfFile::Symbol> symbols;
  for (const RawElf::Elf_Sym &symbol : orEmpty(file.symbols(&table))) {
    StringRef code;
    if (symbol.st_shndx < headers.size())
      if (const RawElf::Elf_Shdr &home = headers[symbol.st_shndx];
          home.sh_flags & llvm::ELF::SHF_EXECINSTR)
        code = getContents(file, home)
                   .substr(symbol.st_value - home.sh_addr, symbol.st_size);
    symbols.push_back({orEmpty(symbol.getName(names)), code});
  }
  return symbols;
}

ElfFile::ElfFile(StringRef bytes)
    : buffer(llvm::MemoryBuffer::getMemBufferCopy(bytes)) {
  auto file = expectedToOptional(RawElf::create(buffer->getBuffer()));
  if (!file)
    return;
  ArrayRef<RawElf::Elf_Shdr> headers = orEmpty(file->sections());
  for (const RawElf::Elf_Shdr &header : headers) {
    sections.push_back({orEmpty(file->getSectionName(header)),
                        getContents(*file, header), header.sh_size});
    // A stripped file has only the dynamic table.
    if (header.sh_type == llvm::ELF::SHT_SYMTAB ||
        (header.sh_type == llvm::ELF::SHT_DYNSYM && symbols.empty()))
      symbols = readSymbols(*file, headers, header);
  }
}

StringRef ElfFile::findSection(StringRef name) const {
  auto found = llvm::find_if(
      sections, [&](const Section &section) { return section.name == name; });
  return found == sections.end() ? "" : found->contents;
}
