// Runs a function of each kind that JavaScript has. The name of each ends in the line that it is on.
function declared2() {}
const arrow3 = (a, b) => a + b;
const single4 = a => a;
const waiting5 = async (a) => a;
const expression6 = function () {};
function* generator7() {}
const chosen8 = process.pid ? function () {} : null;
class Fielded {
  ["computed"] = 1;
  field11 = () => 1;
  static { this.ready = true; }
  #private13() {}
  get getter14() { return this.#private13(); }
  static async *method15() {}
  *[Symbol.iterator]() {}
}
class Constructed18 { constructor() { this.made = 1; } }
const object = {
  method20() {},
  property21: () => {},
  "two words"() {},
  1e3() {},
  Inner: class { value = 1; },
};
function Older26() {}
Older26.prototype.inherited27 = function () {};
function defaults28(callback28 = () => {}) { callback28(); }
const mixin29 = (Base) => class extends Base { extra = 1; };
[1].forEach(
  // A comment ends in a word
  (item) => item
);
const text = "é😀", after34 = () => `${text}`;

const fielded = new Fielded();
console.log(
  [declared2, arrow3, single4, waiting5, expression6, chosen8, defaults28, after34].map((f) => f()),
  [...generator7(), ...fielded, fielded.field11(), fielded.getter14, Fielded.method15().next()],
  [object.method20(), object.property21(), object["two words"](), object[1e3](), new object.Inner()],
  [new Constructed18(), new Older26().inherited27(), new (mixin29(Object))()]
);
