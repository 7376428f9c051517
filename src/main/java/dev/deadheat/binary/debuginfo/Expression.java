package dev.deadheat.binary.debuginfo;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A name and what follows it on a source line, such as {@code pool->slots[i].next}.
 *
 * @param type of the whole
 * @param uses each member on the way
 * @param end where it ends on the line
 */
record Expression(@Nullable Entry type, List<Use> uses, int end) {
  record Use(Entry struct, String member) {}

  private static final Pattern NAME = Pattern.compile("(?<![\\w.]|->)[A-Za-z_]\\w*+");
  private static final Pattern SELECTOR = Pattern.compile("\\G(?:(->|\\.)(\\w+)|\\[[^\\[\\]]*])");

  static List<Expression> allIn(Scope scope) {
    return NAME.matcher(scope.text()).results().map(name -> read(scope, name)).toList();
  }

  private static Expression read(Scope scope, MatchResult name) {
    Types types = scope.types();
    List<Use> uses = new ArrayList<>();
    Entry self = scope.self();
    if (self != null && types.member(self, name.group()).isPresent()) {
      uses.add(new Use(self, name.group()));
    }
    Entry type = scope.typeOf(name.group());
    int end = name.end();
    for (MatchResult selector :
        SELECTOR.matcher(scope.text().substring(name.end())).results().toList()) {
      type = ".".equals(selector.group(1)) ? types.referred(type) : types.target(type);
      String member = selector.group(2);
      if (member != null && type != null) {
        uses.add(new Use(type, member));
        type = types.member(type, member).map(Entry::type).orElse(null);
      }
      end = name.end() + selector.end();
    }
    return new Expression(type, uses, end);
  }
}
