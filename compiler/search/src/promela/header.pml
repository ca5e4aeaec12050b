/* The integrated model of a Faultweave spec, with an assertion for each of its checks.
 *
 *   spin -run -DVECTORSZ=65000 -n -m10000000 FILE.pml                  all checks, up to the first that is violated
 *   spin -DCHECK=NAME -run -DVECTORSZ=65000 -n -m10000000 FILE.pml     one of those that are defined below
 *
 * A check holds if SPIN says "errors: 0", and neither that its depth was too small nor that its search was not completed.
 */
#ifndef CHECK
#define CHECK 0
#endif
