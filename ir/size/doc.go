// Package size says where a module's bytes are, and which change added them.
package size
