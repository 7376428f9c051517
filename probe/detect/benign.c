// An interval tree, kept shallow as a treap: a program may annotate each of a million objects.
#include "detect/benign.h"

enum { RANGES_A_CHUNK = 1 << 16, WORD = 8 };

struct range {
    uintptr_t start, end;
    uintptr_t reach; // the highest end in this subtree
    struct range *children[2];
};

static struct range *root;

static struct range *new_range(uintptr_t start) {
    static struct range *chunk;
    static uint32_t left;
    if (!left) {
        left = RANGES_A_CHUNK;
        chunk = reserve(0, left * sizeof *chunk);
    }
    chunk[--left].start = start;
    return &chunk[left];
}

static uintptr_t reach_of(const struct range *tree) { return tree ? tree->reach : 0; }

static struct range *measured(struct range *tree) {
    tree->reach = MAX(tree->end, MAX(reach_of(tree->children[0]), reach_of(tree->children[1])));
    return tree;
}

static struct range *insert(struct range *tree, uintptr_t start, uintptr_t end) {
    if (!tree) tree = new_range(start);
    if (tree->start == start) {
        tree->end = MAX(tree->end, end);
        return measured(tree);
    }
    bool side = start > tree->start;
    struct range *child = tree->children[side] = insert(tree->children[side], start, end);
    if (scramble(child->start) < scramble(tree->start)) return measured(tree);
    tree->children[side] = child->children[!side];
    child->children[!side] = measured(tree);
    return measured(child);
}

void benign_add(uintptr_t address, size_t size) {
    if (size) root = insert(root, address, address + MIN(size, UINTPTR_MAX - address));
}

// As in ThreadSanitizer, a byte counts that either step touches in a word that both do.
bool benign_covers(const struct step *a, const struct step *b) {
    uintptr_t a_end = a->address + a->size, b_end = b->address + b->size;
    uintptr_t start = MAX(MIN(a->address, b->address), MAX(a->address, b->address) & -WORD);
    uintptr_t end = MIN(MAX(a_end, b_end), (MIN(a_end, b_end) + WORD - 1) & -WORD);
    for (const struct range *tree = root; tree;
         tree = tree->children[reach_of(tree->children[0]) <= start])
        if (tree->start < end && start < tree->end) return true;
    return false;
}
