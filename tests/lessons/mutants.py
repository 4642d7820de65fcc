"""Small changes to a function's source, one at a time, as a learner's slips would make them."""

import ast
import copy
import inspect

OPERATORS = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Mod],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq, ast.LtE],
}
ALIKE = [
    {"mean", "sum", "median", "amax"},
    {"max", "min"},
    {"amax", "amin"},
    {"argmax", "argmin"},
    {"cos", "sin"},
    {"acos", "asin"},
    {"floor", "ceil", "round"},
    {"relu", "softplus"},
    {"abs", "square", "sqrt", "relu"},
    {"log", "log1p", "log2"},
    {"values", "indices"},
]


def mutants(function):
    """Pairs of what was changed, and the changed function."""
    definition = ast.parse(inspect.getsource(function)).body[0]
    parameters = [argument.arg for argument in definition.args.args]
    variables = [*parameters, *sorted({n.id for n in ast.walk(definition) if _is_stored(n)})]
    seen = {ast.dump(definition)}
    for node, put in _places(definition):
        for changed in _changes(node, variables):
            put(changed)
            if (text := ast.dump(definition)) not in seen:
                seen.add(text)
                module = ast.fix_missing_locations(ast.Module([definition], []))
                exec(compile(module, "<mutant>", "exec"), names := dict(function.__globals__))
                change = f"line {node.lineno}: {ast.unparse(node)} -> {ast.unparse(changed)}"
                yield change, names[function.__name__]
        put(node)


def _is_stored(node):
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)


def _places(parent):
    """Each node of the body, with a function that puts another in its place."""
    for field, child in ast.iter_fields(parent):
        if field in ("annotation", "returns") or isinstance(parent, ast.Raise):
            continue
        for index, node in enumerate(child) if isinstance(child, list) else [(None, child)]:
            if isinstance(node, ast.AST):

                def put(new, field=field, child=child, index=index):
                    if index is None:
                        setattr(parent, field, new)
                    else:
                        child[index] = new

                yield node, put
                yield from _places(node)


def _with(node, **fields):
    node = copy.copy(node)
    vars(node).update(fields)
    return node


def _alike(name):
    return sorted({other for group in ALIKE if name in group for other in group} - {name})


def _changes(node, variables):
    match node:
        case ast.BinOp(left, op, right):
            yield from (_with(node, op=other()) for other in OPERATORS.get(type(op), []))
            yield from (left, right, _with(node, left=right, right=left))
        case ast.AugAssign(target, op, value):
            yield from (_with(node, op=other()) for other in OPERATORS.get(type(op), []))
            yield ast.copy_location(ast.Assign([target], value), node)
        case ast.Compare(ops=ops):
            for n, op in enumerate(ops):
                for other in OPERATORS.get(type(op), []):
                    yield _with(node, ops=[*ops[:n], other(), *ops[n + 1 :]])
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value) | float(value)):
            yield from map(ast.Constant, (value + 1, value - 1, 2 * value, 0))
        case ast.Attribute(value, name, ast.Load()):
            yield from (_with(node, attr=other) for other in _alike(name))
            yield from {"T": [value], "inf": map(ast.Constant, (0, 1, 2))}.get(name, [])
        case ast.Call(function, arguments, keywords):
            yield from arguments[:1]
            yield from [function.value] if isinstance(function, ast.Attribute) else []
            yield _with(node, args=[*arguments[:-2], *arguments[-2:][::-1]])
            yield _with(node, args=arguments[:-1])
            for keyword in keywords:
                yield _with(node, keywords=[other for other in keywords if other is not keyword])
        case ast.Name(name, ast.Load()) if name in variables:
            yield from (_with(node, id=other) for other in variables)
            yield ast.parse(f"{name}.detach()", mode="eval").body
        case ast.Name(name, ast.Load()):
            yield from (_with(node, id=other) for other in _alike(name))
        case ast.Expr(ast.Call()):
            yield ast.Pass()
