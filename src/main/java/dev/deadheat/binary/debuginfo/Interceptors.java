package dev.deadheat.binary.debuginfo;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.x86.Operations;
import dev.deadheat.model.plan.Site;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * ThreadSanitizer's stacks begin with the function that it intercepted, such as {@code memcpy}.
 * Deadheat's begin with its caller, so the name is read from the call.
 */
public final class Interceptors {
  private static final Pattern DECORATION = Pattern.compile("^__(tsan_)?(?=mem|str)|_chk$");

  /** What a sanitized build calls in their place, or from within them. */
  private static final Map<String, String> STAND_INS =
      Map.of(
          "bzero", "memset",
          "bcopy", "memmove",
          "bcmp", "memcmp",
          "mempcpy", "memcpy",
          "sprintf", "vsprintf",
          "snprintf", "vsnprintf");

  private final Modules modules = new Modules();
  private final Map<Site, List<String>> names = new ConcurrentHashMap<>();

  /** Every name that the frame has in some version. None if the site is no call with a name. */
  public List<String> namesAt(Site site) {
    return names.computeIfAbsent(site, this::lookUp);
  }

  private List<String> lookUp(Site site) {
    return modules
        .of(site.module())
        .flatMap(file -> new Operations(file).at(site.offset()))
        .filter(call -> !call.callee().isEmpty() && !call.isAccessHook())
        .map(call -> namesOf(DECORATION.matcher(call.callee()).replaceAll("")))
        .orElse(List.of());
  }

  private static List<String> namesOf(String callee) {
    if (callee.startsWith("_Zdl") || callee.startsWith("_Zda")) {
      String name = callee.startsWith("_Zdl") ? "operator delete" : "operator delete[]";
      boolean isSized = callee.startsWith("Pvm", "_Zdl".length());
      return List.of(name, name + (isSized ? "(void*, unsigned long)" : "(void*)"));
    }
    return Stream.concat(Stream.of(callee), Stream.ofNullable(STAND_INS.get(callee)))
        .flatMap(Interceptors::spellings)
        .toList();
  }

  private static Stream<String> spellings(String name) {
    if (name.startsWith("__tsan_")) {
      return Stream.of(name);
    }
    Stream<String> usual = Stream.of(name, "__interceptor_" + name);
    return name.matches("mem(cpy|move|set)")
        ? Stream.concat(usual, Stream.of("__tsan_" + name))
        : usual;
  }
}
