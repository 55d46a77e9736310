package symbol

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
)

func TestReadable(t *testing.T) {
	for symbol, want := range map[string]string{
		"_ZNSt3__26vectorIiNS_9allocatorIiEEE5clearB8ne180100Ev": "std::" +
			"__2::vector<int, std::__2::allocator<int> >::clear()",
		"_ZN4core3fmt5write17h3a72fee375a75d8eE":                                  "core::fmt::write",
		"_ZN4core3fmt5write17h3a72fee375a75d8eE.llvm.14243390539686492647":        "core::fmt::write",
		"_ZN42_$LT$$RF$T$u20$as$u20$core..fmt..Debug$GT$3fmt17h7bf0e1921d564bffE": "<&T as core::fmt::Debug>::fmt",
		"_RNvNtNtCsgXGp5Oqx2Ny_4core3num7flt2dec17digits_to_dec_str": "core::" +
			"num::flt2dec::digits_to_dec_str",
		"core::fmt::write::h3a72fee375a75d8e":                                "core::fmt::write",
		"core::fmt::write::h3a72fee375a75d8e (.llvm.123)":                    "core::fmt::write",
		"_$LT$$RF$T$u20$as$u20$core..fmt..Debug$GT$::fmt::h7bf0e1921d564bff": "<&T as core::fmt::Debug>::fmt",
		"core[c5930c85a12de822]::fmt::write":                                 "core::fmt::write",
		"_Z1fx.12":                                                           "f(long long).12",
		"legalstub$_Z1fx":                                                    "f(long long) [legalstub]",
		"_ZN4heap3oom17h0123456789abcdefE_3":                                 "heap::oom",
		"_ZN4heap3oom17h0123456789abcdefE.llvm.123_45":                       "heap::oom",
		"_RNvCsgXGp5Oqx2Ny_4heap3oom_31":                                     "heap::oom",
		"heap::oom::h0123456789abcdef_3_17":                                  "heap::oom",
		"_ZN4shop4ItemD2Ev_12":                                               "shop::Item::~Item()",
		"shop::Item::size() const_2":                                         "shop::Item::size() const",
		"a.B.<init>_7":                                                       "a.B.<init>",
		"sha_256":                                                            "sha_256",
		"_Z7sha_256":                                                         "sha_256",
		"core[c5930c85a12de822]::pow_10":                                     "core::pow_10",
		"ns::hello":                                                          "ns::hello",
		"_Znot a symbol":                                                     "_Znot a symbol",
		"bad\xffbyte":                                                        "bad\ufffdbyte",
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

func groupsOf(name string, dialect Dialect) string {
	p := Split(name, dialect)
	return cmp.Or(p.Unit, "-") + " | " + cmp.Or(p.Scope, "-") + " | " + p.Generic
}

func TestTheRestOfAModuleSettlesWhatANameLeavesOpen(t *testing.T) {
	dialect := func(names ...string) Dialect { return DialectOf(slices.Values(names)) }
	assert.Equal(t, "shop.cart | shop.cart | shop.cart.total",
		groupsOf("shop.cart.total", dialect("main", "kotlin.Any.toString")))
	assert.Equal(t, "shop | shop.cart | shop.cart.total", groupsOf("shop.cart.total", dialect("runtime.main")))
	assert.Equal(t, "main | main.run | main.run.Map.range1", groupsOf("main.run.Map.range1", dialect("runtime.main")))
}

func TestDartPackage(t *testing.T) {
	for file, want := range map[string]string{
		"org-dartlang-sdk:///lib/core/errors.dart":                   "dart:core",
		"org-dartlang-sdk:///dart-sdk/lib/_internal/wasm/lib/a.dart": "dart:_internal",
		"package:http/src/client.dart":                               "package:http",
		"/cache/hosted/collection-1.18.0/lib/src/a.dart":             "package:collection",
		"/flutter/packages/flutter/lib/src/widgets/a.dart":           "package:flutter",
		"/app/bin/shop.dart":                                         "shop.dart",
		"/app/lib/shop.c":                                            "",
	} {
		assert.Equal(t, want, DartPackage(file))
	}
}

func TestGroupsOfAName(t *testing.T) {
	for name, want := range map[string]string{
		"malloc":                    "- | - | malloc",
		"helper.12":                 "- | - | helper",
		"parse.cold":                "- | - | parse",
		"log(char, ...)":            "- | - | log",
		"int max<int>(int, int)":    "- | - | max",
		"print(std::string const&)": "- | - | print",
		"std::pair<int, int> a::B<int (*)(char)>::c<3>(char) const": "a | a::B | a::B::c",
		"unsigned long* a::f<int>()":                                "a | a | a::f",
		"(anonymous namespace)::f()": "(anonymous namespace) | " +
			"(anonymous namespace) | (anonymous namespace)::f",
		"non-virtual thunk to a::B::~B()":         "a | a::B | a::B::~B",
		"a::B::operator<<(int)":                   "a | a::B | a::B::operator<<",
		"bool a::operator< <int>(a::B<int>)":      "a | a | a::operator<",
		"a::B::operator std::vector<int>() const": "a | a::B | a::B::operator std::vector",
		"operator new(unsigned long)":             "- | - | operator new",
		"a::f(int)::{lambda(b::C)#1}::operator()(b::C) const": "a | " +
			"a::f::{lambda#1} | a::f::{lambda#1}::operator()",

		"core::ptr::drop_in_place<alloc::string::String>": "core | core::ptr | core::ptr::drop_in_place",
		"core::mem::swap::<fn() -> u8>":                   "core | core::mem | core::mem::swap",
		"alloc::raw_vec::RawVec<T,A>::grow_one": "alloc | " +
			"alloc::raw_vec::RawVec | alloc::raw_vec::RawVec::grow_one",
		"core::str::<impl str>::trim": "core | core::str | core::str::trim",
		"<app::Point<f32> as core::fmt::Debug>::fmt": "app | " +
			"app::Point | <app::Point as core::fmt::Debug>::fmt",
		"<&T as core::fmt::Debug>::fmt": "core | " +
			"core::fmt::Debug | <&T as core::fmt::Debug>::fmt",
		"<dlmalloc::Dlmalloc<dlmalloc::sys::System>>::malloc::<u8>": "dlmalloc | " +
			"dlmalloc::Dlmalloc | <dlmalloc::Dlmalloc>::malloc",

		"main.main":                "main | main | main.main",
		"main.main.func1":          "main | main | main.main.func1",
		"net_http.__Server_.Serve": "net_http | net_http.Server | net_http.__Server_.Serve",
		"github.com_user_repo_pkg.Parse": "github.com_user_repo_pkg | " +
			"github.com_user_repo_pkg | github.com_user_repo_pkg.Parse",
		"slices.Sort_go.shape.int_": "slices | slices | slices.Sort",
		"(*mvdan.cc/sh/v3/syntax.Parser).next": "mvdan.cc/sh/v3/syntax | " +
			"mvdan.cc/sh/v3/syntax.Parser | (*mvdan.cc/sh/v3/syntax.Parser).next",
		"slices.swap[named:internal/fmtsort.KeyValue]": "slices | slices | slices.swap",
		"interface:{Error:func:{}{basic:string}}.Error$invoke": "- | " +
			"- | interface:{Error:func:{}{basic:string}}.Error$invoke",

		"~lib/array/Array<i32>#push": "~lib/array | ~lib/array/Array | ~lib/array/Array#push",
		"assembly/index/main":        "assembly/index | assembly/index | assembly/index/main",

		"kotlin.collections.ArrayList.add": "kotlin.collections | " +
			"kotlin.collections.ArrayList | kotlin.collections.ArrayList.add",
		"kotlin.text.isBlank":            "kotlin.text | kotlin.text | kotlin.text.isBlank",
		"com.acme.shop.Cart.<get-total>": "com.acme.shop | com.acme.shop.Cart | com.acme.shop.Cart.<get-total>",
		"shop.<init properties Cart.kt>": "shop | shop | shop.<init properties Cart.kt>",
		"io.ktor.http.Url.Companion.of":  "io.ktor.http | io.ktor.http.Url.Companion | io.ktor.http.Url.Companion.of",
		"com.acme.main$lambda.invoke":    "com.acme | com.acme.main$lambda | com.acme.main$lambda.invoke",
		"io.multiReader.Read":            "io | io.multiReader | io.multiReader.Read",
		"go.uber.org_zap.Level.String":   "go.uber.org_zap | go.uber.org_zap.Level | go.uber.org_zap.Level.String",
		"java.util.HashMap::put":         "java.util | java.util.HashMap | java.util.HashMap.put",

		"m_run__java_lang_Object@com.example.Main":  "com.example | com.example.Main | com.example.Main.run",
		"$clinit__void_<once>_@java.util.Map.Entry": "java.util | java.util.Map.Entry | java.util.Map.Entry.$clinit",
		"m_main__void@Main":                         "- | Main | Main.main",

		"_JsonStringifier.writeObject":  "_JsonStringifier | _JsonStringifier | _JsonStringifier.writeObject",
		"new Item.free (initializer)":   "Item | Item | Item.free",
		"new Cart":                      "Cart | Cart | Cart.new",
		"Item.<":                        "Item | Item | Item.<",
		"Pretty|pretty <noInline>":      "Pretty | Pretty | Pretty|pretty",
		"_Map&Base&Mixin.[]= (body)":    "_Map | _Map | _Map&Base&Mixin.[]=",
		"int.parse tear-off trampoline": "int | int | int.parse",
		"_throwRangeError <noInline>":   "- | - | _throwRangeError",
		"Cart.total closure at file:///app/shop/lib/cart.dart:5:60": "package:shop | " +
			"Cart | Cart.total",
		"closure wrapper at org-dartlang-sdk:///lib/convert/json.dart:895:17 trampoline": "dart:convert | " +
			"dart:convert | closure wrapper",
		"PyInit.cold": "- | - | PyInit",

		"$s4Shop4CartV3add4itemySS_tF":         "Shop | Shop.Cart | Shop.Cart.add",
		"$s4Shop4mainyyF":                      "Shop | Shop | Shop.main",
		"$s4Shop0A4CartC5StateO4nextyyF":       "Shop | Shop.ShopCart.State | Shop.ShopCart.State.next",
		"$s4Shop4CartV5itemsACSaySiG_tcfC":     "Shop | Shop.Cart | Shop.Cart.init",
		"$s4Shop4CartCfD":                      "Shop | Shop.Cart | Shop.Cart.deinit",
		"$s4Shop4CartVMa":                      "Shop | Shop.Cart | Shop.Cart",
		"$s4Shop4Line5_0A1BLLV3sumSiyF":        "Shop | Shop.Line | Shop.Line.sum",
		"$sSa6appendyyxnF":                     "Swift | Swift.Array | Swift.Array.append",
		"$ss11_StringGutsV4growyySiF":          "Swift | Swift._StringGuts | Swift._StringGuts.grow",
		"$sSS10FoundationE4dataSiyF":           "Foundation | Swift.String | Swift.String.data",
		"$sSTsSQ7ElementRpzrlE8containsySbABF": "Swift | Swift.Sequence | Swift.Sequence.contains",
		"$s10Foundation4DataV5countSivg":       "Foundation | Foundation.Data | Foundation.Data.count",
		"$sxIegr_TR":                           "- | - | $sxIegr_TR",
	} {
		assert.Equal(t, want, groupsOf(name, Unknown), name)
	}
}

func FuzzNames(f *testing.F) {
	for _, seed := range []string{
		"_ZN1a1bIiE1cEv", "_RNvC1a1b", "<a::b as c>::d", "a::operator<<", "(*a/b.c).d", "a.com_b.__c_go.shape.d_.e",
		"a$LT$::b::h0123456789abcdef", "$s4Shop0A4CartV3add33_0123456789ABCDEF0123456789ABCDEFLLyyF", "m_a__int@b.C",
		"new A&B.c (body)", "a.b.C.<get-d>",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, symbol string) {
		name := Readable(symbol)
		assert.True(t, utf8.ValidString(name))
		for _, dialect := range []Dialect{Unknown, Go, Kotlin} {
			assert.True(t, Split(name, dialect).Generic != "" || symbol == "")
		}
	})
}
