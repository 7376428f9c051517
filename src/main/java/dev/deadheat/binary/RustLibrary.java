package dev.deadheat.binary;

import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Site;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Tells Rust's standard library from the program's code, by their symbols. Without optimisation,
 * all atomics of one width share one function of that library, so their sites say nothing.
 */
public final class RustLibrary {
  /** The first crate that a symbol names, in the old mangling and in v0. */
  private static final Pattern CRATE =
      Pattern.compile(
          "^(?:_ZN(?:\\d+_\\$LT\\$(?:\\$\\w\\w\\$|\\w+\\$u20\\$(?:as\\$u20\\$)?)*(?=\\w+\\.\\.)|\\d+)|_R\\w*?C(?:s[0-9a-zA-Z]*_)?\\d+)"
              + "(?<name>std|core|alloc|hashbrown|test)(?![a-z_])");

  private enum Owner {
    PROGRAM,
    LIBRARY,
    HARNESS
  }

  private final Modules modules;
  private final Map<String, Boolean> hasRust = new HashMap<>();
  private final Map<Site, Owner> owners = new HashMap<>();
  private final Map<Context, Context> places = new HashMap<>();

  public RustLibrary(Modules modules) {
    this.modules = modules;
  }

  /** The program's innermost call on the stack; or the context itself, if there is none. */
  public Context placeOf(Context context) {
    return isRust(context.site().module()) ? places.computeIfAbsent(context, this::find) : context;
  }

  /** Whether no code of the program's has asked for the step, as in libtest's own threads. */
  public boolean isOwnWork(Context context) {
    return isRust(context.site().module()) && ownerOf(placeOf(context).site()) != Owner.PROGRAM;
  }

  private Context find(Context context) {
    Context at = context;
    while (ownerOf(at.site()) == Owner.LIBRARY) {
      at = at.caller();
    }
    return ownerOf(at.site()) == Owner.PROGRAM && isRust(at.site().module()) ? at : context;
  }

  private boolean isRust(String module) {
    Boolean known = hasRust.get(module);
    if (known == null) {
      known =
          modules.of(module).filter(file -> file.textOf(".comment").contains("rustc")).isPresent();
      hasRust.put(module, known);
    }
    return known;
  }

  private Owner ownerOf(Site site) {
    return owners.computeIfAbsent(
        site,
        _ -> {
          Matcher crate =
              CRATE.matcher(
                  modules
                      .of(site.module())
                      .flatMap(file -> file.functionAt(site.offset()))
                      .map(ElfFile.Symbol::name)
                      .orElse(""));
          return !crate.find()
              ? Owner.PROGRAM
              : crate.group("name").equals("test") ? Owner.HARNESS : Owner.LIBRARY;
        });
  }
}
