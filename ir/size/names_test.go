package size

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
)

func TestReadable(t *testing.T) {
	for symbol, want := range map[string]string{
		"_ZNSt3__26vectorIiNS_9allocatorIiEEE5clearB8ne180100Ev":                  "std::__2::vector<int, std::__2::allocator<int> >::clear()",
		"_ZN4core3fmt5write17h3a72fee375a75d8eE":                                  "core::fmt::write",
		"_ZN4core3fmt5write17h3a72fee375a75d8eE.llvm.14243390539686492647":        "core::fmt::write",
		"_ZN42_$LT$$RF$T$u20$as$u20$core..fmt..Debug$GT$3fmt17h7bf0e1921d564bffE": "<&T as core::fmt::Debug>::fmt",
		"_RNvNtNtCsgXGp5Oqx2Ny_4core3num7flt2dec17digits_to_dec_str":              "core::num::flt2dec::digits_to_dec_str",
		"core::fmt::write::h3a72fee375a75d8e":                                     "core::fmt::write",
		"core::fmt::write::h3a72fee375a75d8e (.llvm.123)":                         "core::fmt::write",
		"_$LT$$RF$T$u20$as$u20$core..fmt..Debug$GT$::fmt::h7bf0e1921d564bff":      "<&T as core::fmt::Debug>::fmt",
		"core[c5930c85a12de822]::fmt::write":                                      "core::fmt::write",
		"_Z1fx.12":                                                                "f(long long).12",
		"legalstub$_Z1fx":                                                         "f(long long) [legalstub]",
		"ns::hello":                                                               "ns::hello",
		"_Znot a symbol":                                                          "_Znot a symbol",
		"bad\xffbyte":                                                             "bad\ufffdbyte",
	} {
		assert.Equal(t, want, Readable(symbol))
	}
}

// Each parameter is twice the one before.
func TestASymbolCannotTakeForEver(t *testing.T) {
	symbol := "_Z1fIiEv1AIT_T_E"
	for i := range int64(60) {
		symbol += strings.ToUpper(fmt.Sprintf("S0_IS%s_S%[1]s_E", strconv.FormatInt(i+3, 36)))
	}
	assert.Equal(t, "f<int>", Readable(symbol))
}

func TestGroupsOfAName(t *testing.T) {
	for name, want := range map[string]string{
		"malloc":                    "(global) | (global) | malloc",
		"helper.12":                 "(global) | (global) | helper",
		"parse.cold":                "(global) | (global) | parse",
		"log(char, ...)":            "(global) | (global) | log",
		"int max<int>(int, int)":    "(global) | (global) | max",
		"print(std::string const&)": "(global) | (global) | print",
		"std::pair<int, int> a::B<int (*)(char)>::c<3>(char) const": "a | a::B | a::B::c",
		"unsigned long* a::f<int>()":                                "a | a | a::f",
		"(anonymous namespace)::f()":                                "(anonymous namespace) | (anonymous namespace) | (anonymous namespace)::f",
		"non-virtual thunk to a::B::~B()":                           "a | a::B | a::B::~B",
		"a::B::operator<<(int)":                                     "a | a::B | a::B::operator<<",
		"bool a::operator< <int>(a::B<int>)":                        "a | a | a::operator<",
		"a::B::operator std::vector<int>() const":                   "a | a::B | a::B::operator std::vector",
		"operator new(unsigned long)":                               "(global) | (global) | operator new",
		"a::f(int)::{lambda(b::C)#1}::operator()(b::C) const":       "a | a::f::{lambda#1} | a::f::{lambda#1}::operator()",

		"core::ptr::drop_in_place<alloc::string::String>":           "core | core::ptr | core::ptr::drop_in_place",
		"core::mem::swap::<fn() -> u8>":                             "core | core::mem | core::mem::swap",
		"alloc::raw_vec::RawVec<T,A>::grow_one":                     "alloc | alloc::raw_vec::RawVec | alloc::raw_vec::RawVec::grow_one",
		"core::str::<impl str>::trim":                               "core | core::str | core::str::trim",
		"<app::Point<f32> as core::fmt::Debug>::fmt":                "app | app::Point | <app::Point as core::fmt::Debug>::fmt",
		"<&T as core::fmt::Debug>::fmt":                             "core | core::fmt::Debug | <&T as core::fmt::Debug>::fmt",
		"<dlmalloc::Dlmalloc<dlmalloc::sys::System>>::malloc::<u8>": "dlmalloc | dlmalloc::Dlmalloc | <dlmalloc::Dlmalloc>::malloc",

		"main.main":                                            "main | main | main.main",
		"main.main.func1":                                      "main | main | main.main.func1",
		"net_http.__Server_.Serve":                             "net_http | net_http.Server | net_http.__Server_.Serve",
		"github.com_user_repo_pkg.Parse":                       "github.com_user_repo_pkg | github.com_user_repo_pkg | github.com_user_repo_pkg.Parse",
		"slices.Sort_go.shape.int_":                            "slices | slices | slices.Sort",
		"(*mvdan.cc/sh/v3/syntax.Parser).next":                 "mvdan.cc/sh/v3/syntax | mvdan.cc/sh/v3/syntax.Parser | (*mvdan.cc/sh/v3/syntax.Parser).next",
		"slices.swap[named:internal/fmtsort.KeyValue]":         "slices | slices | slices.swap",
		"interface:{Error:func:{}{basic:string}}.Error$invoke": "(global) | (global) | interface:{Error:func:{}{basic:string}}.Error$invoke",

		"~lib/array/Array<i32>#push": "~lib/array | ~lib/array/Array | ~lib/array/Array#push",
		"assembly/index/main":        "assembly/index | assembly/index | assembly/index/main",
	} {
		groups := (&Function{Name: name, Source: FromSymbol}).Groups()
		assert.Equal(t, want, strings.Join(groups[:], " | "), name)
	}
}

func FuzzNames(f *testing.F) {
	for _, seed := range []string{"_ZN1a1bIiE1cEv", "_RNvC1a1b", "<a::b as c>::d", "a::operator<<", "(*a/b.c).d", "a.com_b.__c_go.shape.d_.e", "a$LT$::b::h0123456789abcdef"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, symbol string) {
		name := Readable(symbol)
		assert.True(t, utf8.ValidString(name))
		for _, group := range (&Function{Name: name, Source: FromSymbol}).Groups() {
			assert.True(t, group != "" || symbol == "")
		}
	})
}
