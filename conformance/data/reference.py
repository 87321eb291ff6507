"""Writes reference.txt: true values of the math functions, for checking f64.

    pip install mpmath && python3 reference.py > reference.txt

A line has a function's name, two operands, and the result as the sum of two doubles.
"""
import random

import mpmath as mp

mp.mp.prec = 200
POINTS = 24

# Each function, and the interval that its first operand is drawn from.
FUNCTIONS = {
    "exp": (mp.exp, -700, 700),
    "exp2": (lambda x: mp.power(2, x), -1000, 1000),
    "exp_m1": (mp.expm1, -40, 40),
    "ln": (mp.log, 0, 1000),
    "log2": (lambda x: mp.log(x, 2), 0, 1000),
    "log10": (mp.log10, 0, 1000),
    "ln_1p": (mp.log1p, -1, 10),
    "cbrt": (lambda x: mp.sign(x) * mp.cbrt(abs(x)), -1000, 1000),
    "sin": (mp.sin, -1e6, 1e6),
    "cos": (mp.cos, -1e6, 1e6),
    "tan": (mp.tan, -1e6, 1e6),
    "asin": (mp.asin, -1, 1),
    "acos": (mp.acos, -1, 1),
    "atan": (mp.atan, -100, 100),
    "sinh": (mp.sinh, -700, 700),
    "cosh": (mp.cosh, -700, 700),
    "tanh": (mp.tanh, -20, 20),
    "asinh": (mp.asinh, -1000, 1000),
    "acosh": (mp.acosh, 1, 1000),
    "atanh": (mp.atanh, -1, 1),
    "erf": (mp.erf, -6, 6),
    "erfc": (mp.erfc, -6, 26),
    "gamma": (mp.gamma, -30, 170),
    "powf": (mp.power, 0, 100),
    "atan2": (mp.atan2, -100, 100),
    "hypot": (mp.hypot, -100, 100),
}
BINARY = {"powf", "atan2", "hypot"}

random.seed(1)
for name, (function, low, high) in FUNCTIONS.items():
    origin = max(low, 0)
    for point in range(POINTS):
        # Later points crowd towards the origin, where formulas tend to cancel.
        a = origin + (random.uniform(low, high) - origin) * 0.5 ** max(0, 2 * (point - 10))
        b = random.uniform(-30, 30) if name in BINARY else 0.0
        exact = function(*map(mp.mpf, (a, b) if name in BINARY else (a,)))
        print(name, a, b, float(exact), f"{float(exact - float(exact)):.3e}")
