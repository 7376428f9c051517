package dev.deadheat.oracle;

import dev.deadheat.oracle.Op.Kind;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.SplittableRandom;

/** Writes a random program. Each uses a few features only, so that its statements interact. */
final class Generator {
  /** KEEP stops the compiler from moving, merging or dropping the access of a statement. */
  private static final String PRELUDE =
      """
      #include <assert.h>
      #include <pthread.h>
      #include <semaphore.h>
      #include <stdlib.h>
      #define KEEP __asm__ volatile("# %c1" : "+r"(r) : "i"(__LINE__) : "memory");
      #define SC __ATOMIC_SEQ_CST
      pthread_mutex_t m0 = PTHREAD_MUTEX_INITIALIZER, m1 = PTHREAD_MUTEX_INITIALIZER;
      pthread_rwlock_t rw = PTHREAD_RWLOCK_INITIALIZER;
      pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
      sem_t semaphore;
      int *block, *nowhere;
      """;

  private static final List<String> TYPES = List.of("char", "short", "int", "long");
  private static final int DEEPEST = 2;

  private final SplittableRandom random;
  private final List<String> lines = new ArrayList<>(PRELUDE.lines().toList());
  private final List<Runnable> statements = new ArrayList<>();
  private final BitSet held = new BitSet();
  private final int variables;
  private final int firstAtomic;
  private final boolean mixesAtomics;
  private final double care;
  private final TimeIdioms time;
  private final boolean hasHeartbeat;
  private List<Op> ops = new ArrayList<>();
  private int depth;

  private Generator(SplittableRandom random, boolean usesTime) {
    this.random = random;
    time = new TimeIdioms(random);
    variables = random.nextInt(2, Program.VARIABLES + 1);
    firstAtomic = random.nextBoolean() ? variables : random.nextInt(variables);
    mixesAtomics = random.nextInt(5) == 0;
    care = List.of(0.0, 0.0, 0.7, 1.0).get(random.nextInt(4));
    statements.addAll(List.of(this::write, this::write, this::write, this::branch, this::check));
    perhaps(this::section, this::nestedSections, this::tryLock);
    perhaps(this::readWriteSection, this::readWriteSection);
    perhaps(this::awaitCondition, this::announce, this::announce);
    perhaps(this::semaphoreWait, this::semaphorePost, this::semaphorePost);
    perhaps(this::useBlock, this::useBlock, this::free);
    perhaps(this::spin);
    perhaps(this::twice);
    hasHeartbeat = usesTime && random.nextInt(3) == 0;
    if (usesTime) {
      lines.addAll(TimeIdioms.PRELUDE.lines().toList());
      statements.addAll(List.of(this::poll, this::nap));
      perhaps(this::poll, this::pollAWhile);
      perhaps(this::timedLock, this::section, this::nestedSections);
      perhaps(this::awaitConditionAWhile, this::announce);
      perhaps(this::timedSemaphoreWait, this::semaphorePost);
    }
    if (hasHeartbeat) {
      lines.add(time.heartbeat());
      perhaps(this::nestedSections, this::nestedSections, this::nestedSections);
    }
  }

  static Program generate(SplittableRandom random, boolean usesTime) {
    return new Generator(random, usesTime).program();
  }

  private void perhaps(Runnable... feature) {
    if (random.nextInt(3) == 0) {
      statements.addAll(List.of(feature));
    }
  }

  private Program program() {
    for (int variable = 0; variable < variables; variable++) {
      lines.add("%s x%d;".formatted(TYPES.get(random.nextInt(TYPES.size())), variable));
    }
    List<List<Op>> threads = new ArrayList<>();
    List<String> routines = new ArrayList<>();
    for (int count = random.nextInt(2, 4); routines.size() < count; ) {
      if (!routines.isEmpty() && random.nextInt(5) == 0) {
        routines.add(routines.getLast());
        threads.add(threads.getLast());
      } else {
        routines.add("worker" + (routines.size() + 1));
        threads.add(
            function("void *%s(void *unused)".formatted(routines.getLast()), () -> some(2, 4)));
      }
    }
    threads.addFirst(function("int main(void)", () -> startAndJoin(routines)));
    return new Program(String.join("\n", lines) + "\n", threads, hasHeartbeat);
  }

  private List<Op> function(String head, Runnable body) {
    ops = new ArrayList<>();
    lines.add(head + " { long r = 0; KEEP");
    body.run();
    emit(Kind.END, 0, 0, "return 0;");
    lines.add("}");
    return ops;
  }

  private void startAndJoin(List<String> routines) {
    line("pthread_t threads[4]; sem_init(&semaphore, 0, 0); block = calloc(4, sizeof *block);");
    if (hasHeartbeat) {
      line("pthread_create(&threads[0], 0, heartbeat, 0); pthread_detach(threads[0]);");
    }
    for (int thread = 1; thread <= routines.size(); thread++) {
      String routine = routines.get(thread - 1);
      emit(Kind.CREATE, thread, 0, "pthread_create(&threads[%d], 0, %s, 0);", thread, routine);
      sometimes(6, () -> some(1, 1));
    }
    for (int thread = 1; thread <= routines.size(); thread++) {
      emit(Kind.JOIN, thread, 0, "pthread_join(threads[%d], 0);", thread);
      sometimes(thread == routines.size() ? 2 : 8, this::check);
    }
  }

  private void sometimes(int oneIn, Runnable action) {
    if (random.nextInt(oneIn) == 0) {
      action.run();
    }
  }

  private void some(int least, int most) {
    for (int count = random.nextInt(least, most + 1); count > 0; count--) {
      if (depth < DEEPEST) {
        statements.get(random.nextInt(statements.size())).run();
      } else if (random.nextBoolean()) {
        write();
      } else {
        check();
      }
    }
  }

  private void body() {
    depth++;
    some(1, 2);
    depth--;
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private void line(String format, Object... arguments) {
    lines.add("  ".repeat(depth + 1) + format.formatted(arguments) + " KEEP");
  }

  private void emit(Kind kind, int cell, int operand, String format, Object... arguments) {
    line(format, arguments);
    add(kind, cell, operand);
  }

  private void add(Kind kind, int cell, int operand) {
    ops.add(new Op(kind, cell, operand, lines.size()));
  }

  private boolean isAtomic(int variable) {
    return mixesAtomics ? random.nextBoolean() : variable >= firstAtomic;
  }

  /** Accesses a variable, in a careful program under the mutex that belongs to it. */
  private void guarded(int variable, Runnable access) {
    if (variable < firstAtomic && random.nextDouble() < care) {
      locked(variable % Program.MUTEXES, access);
    } else {
      access.run();
    }
  }

  private void locked(int mutex, Runnable inside) {
    int cell = Program.FIRST_MUTEX + mutex;
    holding(cell, Kind.LOCK, "pthread_mutex_lock(&m" + mutex + ");", inside);
  }

  private void holding(int lock, Kind kind, String call, Runnable inside) {
    if (held.get(lock)) {
      inside.run();
    } else {
      emit(kind, lock, 0, call);
      untilUnlock(lock, inside);
    }
  }

  private void untilUnlock(int lock, Runnable inside) {
    held.set(lock);
    inside.run();
    held.clear(lock);
    if (lock == Program.READ_WRITE_LOCK) {
      emit(Kind.UNLOCK, lock, 0, "pthread_rwlock_unlock(&rw);");
    } else {
      emit(Kind.UNLOCK, lock, 0, "pthread_mutex_unlock(&m%d);", lock - Program.FIRST_MUTEX);
    }
  }

  private void write() {
    int x = random.nextInt(variables);
    guarded(x, isAtomic(x) ? () -> atomicWrite(x) : () -> plainWrite(x));
  }

  private void plainWrite(int x) {
    int value = random.nextInt(3);
    switch (random.nextInt(4)) {
      case 0 -> {
        emit(Kind.INCREMENT_LOAD, x, 0, "x%d++;", x);
        add(Kind.INCREMENT_STORE, x, 0);
      }
      case 1 -> {
        emit(Kind.LOAD, x, 0, "r = x%d;", x);
        emit(Kind.STORE_SUCCESSOR, x, 0, "x%d = r + 1;", x);
      }
      default -> emit(Kind.STORE, x, value, "x%d = %d;", x, value);
    }
  }

  private void atomicWrite(int x) {
    int value = random.nextInt(3);
    switch (random.nextInt(4)) {
      case 0 -> emit(Kind.ATOMIC_ADD, x, 0, "r = __atomic_fetch_add(&x%d, 1, SC);", x);
      case 1 ->
          emit(Kind.ATOMIC_EXCHANGE, x, value, "r = __atomic_exchange_n(&x%d, %d, SC);", x, value);
      case 2 -> {
        String call = "r = __sync_val_compare_and_swap(&x%d, %d, %d);";
        emit(Kind.COMPARE_AND_SWAP, x, value, call, x, value, value + 1);
      }
      default -> emit(Kind.ATOMIC_STORE, x, value, "__atomic_store_n(&x%d, %d, SC);", x, value);
    }
  }

  private void read() {
    int x = random.nextInt(variables);
    guarded(x, () -> load(x));
  }

  private void load(int x) {
    if (isAtomic(x)) {
      emit(Kind.ATOMIC_LOAD, x, 0, "r = __atomic_load_n(&x%d, SC);", x);
    } else {
      emit(Kind.LOAD, x, 0, "r = x%d;", x);
    }
  }

  private void spin() {
    pollWith("");
  }

  private void poll() {
    pollWith(time.betweenPolls());
  }

  private void pollWith(String between) {
    int x = random.nextInt(variables);
    boolean isAtomic = isAtomic(x);
    Kind kind = isAtomic ? Kind.ATOMIC_SPIN : Kind.SPIN;
    emit(kind, x, 0, "while (!%s) { %s }", polled(x, isAtomic), between);
  }

  /** Gives up after some polls. Only the last one matters, so to the model it is one read. */
  private void pollAWhile() {
    int x = random.nextInt(variables);
    boolean isAtomic = isAtomic(x);
    String loop = "for (volatile int left = %d; !(r = %s) && --left; ) { %s }";
    Kind kind = isAtomic ? Kind.ATOMIC_LOAD : Kind.LOAD;
    emit(kind, x, 0, loop, random.nextInt(2, 30), polled(x, isAtomic), time.betweenPolls());
    ifRegisterIs(random.nextInt(2), this::body);
  }

  private static String polled(int x, boolean isAtomic) {
    return isAtomic
        ? "__atomic_load_n(&x%d, SC)".formatted(x)
        : "*(volatile typeof(x%d) *)&x%d".formatted(x, x);
  }

  /** A nap orders nothing, so the model has no step for it. */
  private void nap() {
    line("%s", time.nap());
  }

  private void check() {
    read();
    int value = random.nextInt(1, 4);
    if (random.nextInt(4) == 0) {
      emit(Kind.CRASH_IF, 0, value, "if (r == %d) *nowhere = %d;", value, lines.size());
    } else {
      emit(Kind.ABORT_IF, 0, value, "assert(r != %d);", value);
    }
  }

  private void branch() {
    read();
    ifRegisterIs(random.nextInt(3), this::body);
  }

  private void ifRegisterIs(int value, Runnable inside) {
    line("if (r == %d) {", value);
    skippedUnless(value, inside);
    line("}");
  }

  private void skippedUnless(int value, Runnable inside) {
    int start = ops.size();
    inside.run();
    ops.add(start, new Op(Kind.JUMP_UNLESS, ops.size() - start + 1, value, 0));
  }

  private void twice() {
    line("for (volatile int lap = 0; lap < 2; lap++) {");
    int start = ops.size();
    body();
    ops.addAll(List.copyOf(ops.subList(start, ops.size())));
    line("}");
  }

  private void section() {
    locked(random.nextInt(Program.MUTEXES), this::body);
  }

  private void nestedSections() {
    int outer = random.nextInt(Program.MUTEXES);
    locked(outer, () -> locked(1 - outer, this::body));
  }

  private void tryLock() {
    attempt(Kind.TRY_LOCK, "r = pthread_mutex_trylock(&m%d) != 0;");
  }

  private void timedLock() {
    attempt(Kind.TIMED_LOCK, "r = pthread_mutex_timedlock(&m%d, " + time.deadline() + ") != 0;");
  }

  private void attempt(Kind kind, String call) {
    int mutex = random.nextInt(Program.MUTEXES);
    int lock = Program.FIRST_MUTEX + mutex;
    if (!held.get(lock)) {
      emit(kind, lock, 0, call, mutex);
      ifRegisterIs(0, () -> untilUnlock(lock, this::body));
    }
  }

  private void readWriteSection() {
    boolean reads = random.nextBoolean();
    holding(
        Program.READ_WRITE_LOCK,
        reads ? Kind.READ_LOCK : Kind.LOCK,
        reads ? "pthread_rwlock_rdlock(&rw);" : "pthread_rwlock_wrlock(&rw);",
        this::body);
  }

  /** Waits for x0 to be set: in a loop as one should, or only once. */
  private void awaitCondition() {
    boolean loops = random.nextBoolean();
    locked(
        0,
        () -> {
          int start = ops.size();
          line("for (;;) {");
          load(0);
          line("if (r != 0) break;");
          skippedUnless(
              0,
              () -> {
                String call = "pthread_cond_wait(&condition, &m0);";
                emit(Kind.WAIT, Program.CONDITION, Program.FIRST_MUTEX, call);
                add(Kind.WAKE, Program.CONDITION, 0);
                add(Kind.LOCK, Program.FIRST_MUTEX, 0);
                // One step further back, for the jump that is yet to be put before the wait.
                add(Kind.JUMP, loops ? start - ops.size() - 1 : 1, 0);
              });
          line(loops ? "}" : "break; }");
          sometimes(2, this::body);
        });
  }

  /** Waits for x0 to be set, until a wait times out. */
  private void awaitConditionAWhile() {
    locked(
        0,
        () -> {
          int start = ops.size();
          line("do {");
          load(0);
          line("if (r != 0) break;");
          skippedUnless(
              0,
              () -> {
                String call = "r = pthread_cond_timedwait(&condition, &m0, %s) != 0;";
                emit(Kind.WAIT, Program.CONDITION, Program.FIRST_MUTEX, call, time.deadline());
                add(Kind.TIMED_WAKE, Program.CONDITION, 0);
                add(Kind.LOCK, Program.FIRST_MUTEX, 0);
                add(Kind.JUMP_UNLESS, 2, 0);
                add(Kind.JUMP, start - ops.size() - 1, 0);
              });
          line("} while (r == 0);");
          sometimes(2, this::body);
        });
  }

  private void announce() {
    Runnable set = () -> emit(Kind.STORE, 0, 1, "x0 = 1;");
    if (random.nextInt(4) == 0) {
      set.run();
    } else {
      locked(0, set);
    }
    if (random.nextBoolean()) {
      emit(Kind.SIGNAL, Program.CONDITION, 0, "pthread_cond_signal(&condition);");
    } else {
      emit(Kind.BROADCAST, Program.CONDITION, 0, "pthread_cond_broadcast(&condition);");
    }
  }

  private void semaphoreWait() {
    emit(Kind.SEMAPHORE_WAIT, Program.SEMAPHORE, 0, "sem_wait(&semaphore);");
  }

  private void timedSemaphoreWait() {
    String call = "r = sem_timedwait(&semaphore, %s) != 0;";
    emit(Kind.TIMED_SEMAPHORE_WAIT, Program.SEMAPHORE, 0, call, time.deadline());
    ifRegisterIs(random.nextInt(2), this::body);
  }

  private void semaphorePost() {
    emit(Kind.SEMAPHORE_POST, Program.SEMAPHORE, 0, "sem_post(&semaphore);");
  }

  private void useBlock() {
    if (random.nextBoolean()) {
      emit(Kind.BLOCK_WRITE, Program.BLOCK, 0, "block[2] = 0;");
    } else {
      emit(Kind.BLOCK_READ, Program.BLOCK, 0, "(void)((volatile int *)block)[2];");
    }
  }

  private void free() {
    read();
    ifRegisterIs(random.nextInt(2), () -> emit(Kind.FREE, Program.BLOCK, 0, "free(block);"));
  }
}
