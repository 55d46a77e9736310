// Package size says where a module's bytes are, and which change added them.
//
// [Analyze] turns a module or a component into a [Report], in which every byte of the
// file belongs to one row. [Load] does that for files and folders, and gives a [Set].
// A report can be saved as JSON and read back with [Read]. It holds all that [Compare]
// needs to match the functions of two builds, even stripped ones. A [Budget] sets a
// limit on a size or on its growth. Package report renders all these for people.
package size
