package dev.deadheat.binary.hookless;

import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.elf.ElfReader.SymbolEntry;
import dev.deadheat.binary.x86.Disassembly;
import dev.deadheat.model.probe.Probe;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** What a call of another module's function may do to order threads, as a mark of the probe's. */
public final class Imports {
  private static final Pattern RUNTIME =
      Pattern.compile(
          "/(ld-linux|lib(c|m|mvec|dl|rt|pthread|gcc_s|unwind|stdc\\+\\+|c\\+\\+(abi)?|deadheat)[.-])[^/]*$");

  private static final Pattern MATHEMATICS = Pattern.compile("/lib(m|mvec)[.-][^/]*$");

  private static final Pattern ENDS_THREAD_OR_THROWS =
      Pattern.compile(
          "abort|_?exit|(pthread|thrd)_exit|__assert_fail|__stack_chk_fail|_Unwind_Resume"
              + "|__cxa_(re)?throw|_ZSt\\d+(__throw_|terminate|__glibcxx_assert_fail).*");

  /** The probe follows these itself, or they share nothing between threads. */
  private static final Pattern ORDERS_NOTHING_UNSEEN =
      Pattern.compile(
          String.join(
              "|",
              "(__tsan_|__sanitizer_|Annotate).*",
              "pthread_(mutex|cond|rwlock|spin|attr|[gs]etspecific|create|join|once|self|equal).*",
              "(sem|mtx|cnd|thrd|tss)_.*|syscall|sched_yield|(u|nano|clock_nano)?sleep",
              "clock_gettime|gettimeofday|time|rand_r|__errno_location|__tls_get_addr|__ctype_.*",
              "(__)?(mem|str|stp|wcs|bcmp|bzero|v?sn?printf|v?f?printf|f?puts|ato[il]).*",
              "(m|c|re|aligned_)alloc|posix_memalign|free|__dynamic_cast|__cxa_thread_atexit",
              // The operators new and delete; strings, containers, clocks, threads and conditions.
              "_Z(n[wa]m|d[la]Pv).*",
              "_ZNK?St(7__cxx11|3__1)12basic_string.*|_ZNS[as].*",
              "_ZSt\\d+_(Rb_tree|Hash_bytes).*|_ZNK?St8__detail.*",
              "_ZNSt(3__1)?(6chrono|6thread|18condition_variable|5mutex).*"));

  /** These interrupt every processor, or hand memory on with no allocator. */
  private static final Pattern IS_BARRIER =
      Pattern.compile("m(map|map64|unmap|remap|protect|advise)|dl(open|close)|v?fork|clone");

  private final List<ElfFile> files = new ArrayList<>();
  private final Map<ElfFile, Map<String, List<SymbolEntry>>> definitions = new HashMap<>();
  private final Set<String> ofForeignLibraries = new HashSet<>();
  private final Map<String, Integer> ofOthers = new HashMap<>();
  private final Map<String, Integer> marks = new HashMap<>();

  /** Takes in a module that may serve imports. What none of them serves is the runtime's. */
  public void add(String path, ElfFile file, boolean hasHooks) {
    files.add(file);
    if (MATHEMATICS.matcher(path).find()) {
      file.exportedSymbols().forEach(name -> ofOthers.putIfAbsent(name, 0));
    } else if (isRuntime(path)) {
      return;
    } else if (hasHooks || file.isProgram()) {
      int mark = hasHooks ? Probe.MARK_UNKNOWN_CALL : Probe.MARK_BARRIER;
      file.exportedSymbols().forEach(name -> ofOthers.putIfAbsent(name, mark));
    } else {
      ofForeignLibraries.addAll(file.exportedSymbols());
    }
  }

  /** Whether it is the C or C++ library, or the probe. */
  public static boolean isRuntime(String path) {
    return RUNTIME.matcher(path).find();
  }

  static boolean neverReturns(String name) {
    return ENDS_THREAD_OR_THROWS.matcher(name).matches();
  }

  int markOf(String name) {
    return marks.computeIfAbsent(name, this::judge);
  }

  /** Whether the call comes to an entry hook at once, whichever module the loader binds it to. */
  boolean beginsWithHook(String name) {
    return ofOthers.getOrDefault(name, 0) == Probe.MARK_UNKNOWN_CALL
        && files.stream().allMatch(file -> beginsWithHookIn(file, name));
  }

  private boolean beginsWithHookIn(ElfFile file, String name) {
    return definitions
        .computeIfAbsent(file, ElfFile::exportedDefinitions)
        .getOrDefault(name, List.of())
        .stream()
        .allMatch(
            symbol ->
                symbol.type() == SymbolEntry.FUNCTION
                    && Calls.beginsWithHook(new Disassembly(file), symbol.address()));
  }

  private int judge(String name) {
    if (IS_BARRIER.matcher(name).matches() || ofForeignLibraries.contains(name)) {
      return Probe.MARK_BARRIER;
    }
    return neverReturns(name)
            || ORDERS_NOTHING_UNSEEN.matcher(name).matches()
            || beginsWithHook(name)
        ? 0
        : ofOthers.getOrDefault(name, Probe.MARK_RUNTIME_CALL);
  }
}
