package dev.deadheat.binary.x86;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Register;
import dev.deadheat.binary.Modules;
import dev.deadheat.model.plan.Site;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Recognises the reads that make a race pair a check pair (RAProducer, section 3.3.2). */
public final class BranchDependence {
  private static final Pattern READ_HOOK =
      Pattern.compile(
          "__tsan_(?:(?:unaligned_|volatile_)*read(\\d{1,2}|_range)(?:_pc)?|vptr_read)");
  private static final Pattern COPY = Pattern.compile("(?:__tsan_|__)?mem(?:p?cpy|move)(?:_chk)?");

  /** These return their destination, which says nothing about the memory that they touched. */
  private static final Pattern RETURNS_DESTINATION =
      Pattern.compile("(?:__tsan_|__)?(?:memset|strn?cpy|strn?cat)(?:_chk)?");

  private final Modules modules;
  private final Map<Site, Boolean> answers = new ConcurrentHashMap<>();

  public BranchDependence(Modules modules) {
    this.modules = modules;
  }

  /**
   * Whether the value read at the site reaches a comparison, a conditional instruction or an
   * indirect jump or call inside the same function. The site lies inside a call to a read hook or
   * to a function that returns what it read, or else is the start of the reading instruction.
   */
  public boolean feedsBranch(Site site) {
    return answers.computeIfAbsent(
        site,
        _ ->
            modules
                .of(site.module())
                .map(file -> feedsBranch(new Disassembly(file), site.offset()))
                .orElse(false));
  }

  private static boolean feedsBranch(Disassembly code, long site) {
    List<Instruction> run = code.runUpTo(site);
    Instruction call = run.getLast();
    if (!Disassembly.isCall(call) || call.getIP() == site) {
      return new BranchSearch(code, site).fromLoad(code.at(site));
    }
    String callee = code.callee(call).orElse("");
    HookCall hook = new HookCall(code, run);
    Matcher read = READ_HOOK.matcher(callee);
    if (read.matches()) {
      return anyFeedsBranch(code, hook.announcedLoads(sizeRead(read.group(1), hook), true));
    }
    // A hook that is called through a register has no name, but its load gives it away.
    if (callee.isEmpty() && anyFeedsBranch(code, hook.announcedLoads(1, false))) {
      return true;
    }
    return new BranchSearch(code, site).from(call.getNextIP(), result(callee, hook));
  }

  private static long sizeRead(@Nullable String suffix, HookCall hook) {
    return switch (suffix) {
      case null -> Long.BYTES;
      case "_range" -> hook.rangeSize();
      default -> Long.parseLong(suffix);
    };
  }

  private static boolean anyFeedsBranch(Disassembly code, List<Instruction> loads) {
    return loads.stream().anyMatch(load -> new BranchSearch(code, load.getIP()).fromLoad(load));
  }

  /** No code reads {@code rax} after a call that returns nothing, so those need no list. */
  private static Taint result(String callee, HookCall hook) {
    if (COPY.matcher(callee).matches()) {
      return hook.copiedToStack();
    }
    if (RETURNS_DESTINATION.matcher(callee).matches()) {
      return Taint.NONE;
    }
    return Taint.ofRegisters(
        callee.startsWith("__tsan_atomic128_")
            ? Set.of(Register.RAX, Register.RDX)
            : Set.of(Register.RAX));
  }
}
