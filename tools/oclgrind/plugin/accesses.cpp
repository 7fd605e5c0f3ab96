/* What the code tells of one access. */
#include "code.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

enum { PRIVATE_SPACE = 0, LOCAL_SPACE = 3 };

static bool is_memory_pointer(const Value *value) {
    return value->getType()->isPointerTy() &&
           value->getType()->getPointerAddressSpace() != PRIVATE_SPACE;
}

bool reaches_memory(const Instruction &instruction) {
    if (const auto *call = dyn_cast<CallInst>(&instruction))
        return any_of(call->args(), [](const Use &use) { return is_memory_pointer(use); });
    const Value *pointer = getLoadStorePointerOperand(&instruction);
    return pointer && is_memory_pointer(pointer);
}

static bool address_comes_from_memory(const Instruction &access) {
    std::vector<const Value *> waiting;
    const auto *call = dyn_cast<CallInst>(&access);
    if (!call) waiting.push_back(getLoadStorePointerOperand(&access));
    for (unsigned i = 0; call && i < call->arg_size(); i++) {
        if (!is_memory_pointer(call->getArgOperand(i))) continue;
        waiting.push_back(call->getArgOperand(i));
        /* vload and vstore take an offset before the pointer. */
        if (i > 0) waiting.push_back(call->getArgOperand(i - 1));
    }
    SmallPtrSet<const Value *, 32> seen;
    while (!waiting.empty()) {
        const auto *source = dyn_cast<Instruction>(waiting.back());
        waiting.pop_back();
        if (!source || !seen.insert(source).second) continue;
        if (reaches_memory(*source)) return true;
        waiting.insert(waiting.end(), source->op_begin(), source->op_end());
    }
    return false;
}

/* Oclgrind reports a misaligned access in a way that needs its own scheduler, so the access is also
 * marked as one that may lie anywhere. */
uint32_t take_alignment(Instruction &access) {
    uint64_t bytes = 0;
    if (auto *load = dyn_cast<LoadInst>(&access))
        bytes = load->getAlign().value(), load->setAlignment(Align(1));
    if (auto *store = dyn_cast<StoreInst>(&access))
        bytes = store->getAlign().value(), store->setAlignment(Align(1));
    if (auto *copy = dyn_cast<MemIntrinsic>(&access))
        bytes = copy->getDestAlign().valueOrOne().value();
    if (auto *copy = dyn_cast<MemTransferInst>(&access))
        bytes = std::min(bytes, copy->getSourceAlign().valueOrOne().value());
    return bytes;
}

static uint32_t argument_behind(const Instruction &access, bool writes) {
    const Value *pointer = getLoadStorePointerOperand(&access);
    if (const auto *copy = dyn_cast<MemTransferInst>(&access))
        pointer = writes ? copy->getRawDest() : copy->getRawSource();
    for (const Use &use : access.operands())
        if (!pointer && is_memory_pointer(use) &&
            use->getType()->getPointerAddressSpace() != LOCAL_SPACE)
            pointer = use;
    SmallVector<const Value *> bases;
    if (pointer) getUnderlyingObjects(pointer, bases, nullptr, 0);
    const auto *argument = bases.size() == 1 ? dyn_cast<Argument>(bases[0]) : nullptr;
    return argument ? argument->getArgNo() + 1 : 0;
}

/* OpenCL C 1.2 has no atomic sum of floats, so programs build one from an exchange. */
static bool adds_floats(const Instruction &access) {
    const auto *call = dyn_cast<CallInst>(&access);
    if (!call || !call->getCalledFunction() ||
        !call->getCalledFunction()->getName().contains("xchg"))
        return false;
    const Value *stored = call->getArgOperand(call->arg_size() - 1);
    const auto *cast = dyn_cast<BitCastInst>(stored);
    return (cast ? cast->getSrcTy() : stored->getType())->isFloatingPointTy();
}

static bool is_increment(const Instruction &access) {
    const auto *call = dyn_cast<CallInst>(&access);
    if (!call || !call->getCalledFunction() || !call->use_empty() ||
        !call->getType()->isIntegerTy(32))
        return false;
    const StringRef name = call->getCalledFunction()->getName();
    if (!name.contains("atom")) return false;
    const auto *added = dyn_cast<ConstantInt>(call->getArgOperand(call->arg_size() - 1));
    return name.contains("_inc") || (name.contains("_add") && added && added->isOne());
}

code_segment describe_access(Instruction &access, uint32_t steps, uint32_t alignment) {
    /* A line in a header says less than the line that called it. */
    const DISubprogram *kernel = access.getFunction()->getSubprogram();
    const DILocation *place = access.getDebugLoc().get();
    while (place && kernel && place->getInlinedAt() && place->getFile() != kernel->getFile())
        place = place->getInlinedAt();
    return {steps,
            place ? place->getFilename().data() : nullptr,
            place ? place->getLine() : 0,
            place ? place->getColumn() : 0,
            alignment,
            address_comes_from_memory(access),
            adds_floats(access),
            is_increment(access),
            argument_behind(access, false),
            argument_behind(access, true)};
}
