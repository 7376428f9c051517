package dev.deadheat.binary.x86;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.fmt.StringOutput;
import com.github.icedland.iced.x86.fmt.intel.IntelFormatter;
import dev.deadheat.binary.Modules;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.elf.UnwindTable;
import dev.deadheat.binary.kernel.KernelFiles;
import dev.deadheat.model.plan.Site;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The instructions around a site, for a reader who has no source. */
public final class Listing {
  private static final int BEFORE = 2;
  private static final int MOST_AFTER = 8;
  private static final int AFTER_WITHOUT_BRANCH = 2;

  private final Modules modules;
  private final BranchDependence branches;
  private final IntelFormatter formatter = new IntelFormatter();

  public Listing(Modules modules) {
    this.modules = modules;
    branches = new BranchDependence(modules);
    formatter.getOptions().setHexPrefix("0x");
    formatter.getOptions().setHexSuffix("");
    formatter.getOptions().setUppercaseHex(false);
    formatter.getOptions().setBranchLeadingZeros(false);
    formatter.getOptions().setShowBranchSize(false);
    formatter.getOptions().setSpaceAfterOperandSeparator(true);
  }

  /**
   * One line for each instruction. The site's is marked, and the first branch if its read feeds
   * one.
   */
  public List<String> around(Site site, boolean isRead) {
    Disassembly code = modules.of(site.module()).map(Disassembly::new).orElse(null);
    List<Instruction> before = code == null ? List.of() : upTo(code, site.offset());
    if (code == null || before.isEmpty()) {
      return List.of();
    }
    List<String> lines = new ArrayList<>();
    Instruction at = before.getLast();
    for (Instruction earlier :
        before.subList(Math.max(0, before.size() - 1 - BEFORE), before.size() - 1)) {
      lines.add(line(" ", earlier, callee(code, earlier)));
    }
    lines.add(line(">", at, callee(code, at)));
    boolean isCheck = isRead && branches.feedsBranch(site);
    int after = isCheck ? MOST_AFTER : AFTER_WITHOUT_BRANCH;
    for (int count = 0; count < after && Disassembly.fallsThrough(at); count++) {
      at = code.at(at.getNextIP());
      boolean isFed = isCheck && at.getRflagsRead() != 0;
      lines.add(line(" ", at, isFed ? "  <- depends on the read" : callee(code, at)));
      if (isFed) {
        break;
      }
    }
    return lines;
  }

  /** Decoded from the function's start, because x86 cannot be read backwards. */
  private static List<Instruction> upTo(Disassembly code, long site) {
    ElfFile file = code.file();
    Optional<Long> start = file.unwindEntryAt(site).map(UnwindTable.Entry::start);
    if (start.isEmpty() && KernelFiles.isKernelCode(file)) {
      // The kernel and its modules have symbols, but no unwind table.
      start = file.functionAt(site).map(ElfFile.Symbol::address);
    }
    return start.map(address -> code.between(address, site + 1)).orElse(List.of());
  }

  /** In a kernel's module, the address of another file's function is only a stand-in. */
  private static String callee(Disassembly code, Instruction instruction) {
    return Disassembly.isCall(instruction) && KernelFiles.isKernelCode(code.file())
        ? code.callee(instruction).map(name -> " <" + name + ">").orElse("")
        : "";
  }

  private String line(String mark, Instruction instruction, String remark) {
    StringOutput text = new StringOutput();
    formatter.format(instruction, text);
    return "%s 0x%x  %s%s".formatted(mark, instruction.getIP(), text, remark);
  }
}
