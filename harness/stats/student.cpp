#include "harness/stats/student.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace torchgauge {
namespace {

using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
using Student = boost::math::students_t_distribution<double, InDoubles>;

}  // namespace

double t_reach(double confidence, double degrees_of_freedom) {
  return quantile(Student(degrees_of_freedom), (1 + confidence) / 2);
}

double t_chance_beyond(double value, double degrees_of_freedom) {
  return 2 * cdf(Student(degrees_of_freedom), -std::abs(value));
}

}  // namespace torchgauge
